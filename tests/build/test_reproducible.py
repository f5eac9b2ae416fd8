"""The same inputs give the same images and cycles on another computer."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import teesim
from teesim.build import tools
from teesim.common.sources import ROOT

pytestmark = [pytest.mark.thorough, pytest.mark.needs("mmdebstrap")]

LINUX = {"host": "linux", "place": "host"}


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Runs teesim with other paths, times, umask, locale, variables and hashes, on one core."""
    top = tmp_path_factory.mktemp("elsewhere") / "a much longer path é"
    for folder in ("teesim", "analysis", "configs", "firmware", "models", "sim", "workloads"):
        shutil.copytree(ROOT / folder, top / folder, symlinks=True, copy_function=shutil.copy)
    zig = Path(tools.zig()).parent
    for folder in (zig, *zig.parent.glob("ziglang-*.dist-info")):
        shutil.copytree(folder, top / folder.name)
    for folder in ("cache", "tmp", "include"):
        (top / folder).mkdir()
    (top / "include/stdint.h").write_text("#error this is the host's")
    variables = {"PYTHONPATH": top, "TEESIM_CACHE": top / "cache", "TMPDIR": top / "tmp"}
    variables |= {"CPATH": top / "include", "CCC_OVERRIDE_OPTIONS": "+-O0", "PYTHONHASHSEED": 7}
    variables |= {"TZ": "Asia/Tokyo", "LC_ALL": "tr_TR.UTF-8", "SOURCE_DATE_EPOCH": 10**9}

    def run(workload, settings):
        words = [f"--set={key}={value}" for key, value in settings.items()]
        done = subprocess.run(
            [sys.executable, "-m", "teesim", "run", workload, "--json", *words],
            cwd=top,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            umask=0o077,
            preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("workload", "settings"),
    [
        ("micro/random", {"tee": "hyperenclave", "attestation.nonce": "n", "args": "4 100"}),
        ("sqlite/ycsb-a", {"tee": "hyperenclave", "param.records": 50, "param.operations": 50}),
        ("micro/hello", LINUX | {"tee": "hyperenclave"}),
    ],
)
def test_another_computer_gives_the_same_images_and_cycles(elsewhere, workload, settings):
    there = elsewhere(workload, settings)
    here = json.loads(teesim.run(workload, settings).model_dump_json())
    for field in ("provenance", "cycles", "counters", "enclaves", "stdout"):
        assert there[field] == here[field]
