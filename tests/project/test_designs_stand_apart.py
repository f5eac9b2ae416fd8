"""A design is its folders and its file in configs/tees/. Nothing else needs it."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from teesim.build.cache import sources
from teesim.common.sources import ROOT
from tests.support.cases import DESIGNS

SHARED = ("analysis", "benchmarks", "firmware", "models", "sim", "teesim")
# A run of every design, and each kind of command that lists them.
QUICK = ["tests/project/test_pins.py", "tests/settings", "tests/workflows/test_reproduce.py"]


def is_own(file, design):
    return bool({design, design.replace("-", "_")} & {*file.split("/")[:-1]})


def test_shared_code_seldom_names_a_design():
    """What remains is defaults, examples, and papers cited as sources."""
    names = [each for each in DESIGNS if each not in ("none", "vm")]  # which are words too
    pattern = re.compile("|".join(each.replace("-", ".") for each in names), re.IGNORECASE)
    suffixes = ("py", "c", "cc", "h", "S", "ld", "zig")
    files = sources(*(f"{folder}/**/*.{suffix}" for folder in SHARED for suffix in suffixes))
    lines = [
        f"{file}: {line}"
        for file in files
        if not file.startswith("teesim/analysis/")  # a link
        and not any(is_own(file, each) or file.endswith(f"teesim/{each}.h") for each in DESIGNS)
        for line in (ROOT / file).read_text(encoding="utf-8").splitlines()
        if pattern.search(line)
    ]
    assert 0 < len(lines) <= 25, "\n".join(lines)


def copy_without(design, folder):
    left_out = shutil.ignore_patterns(
        *(".git", ".venv", ".*_cache", "__pycache__", "results", design, f"{design}.toml")
    )
    return shutil.copytree(ROOT, folder / "copy", symlinks=True, ignore=left_out)


def run_tests(copy, *words):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *words]
    environment = os.environ | {"PYTHONPATH": str(copy)}
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]


DELETED = [each for each in ("servas", "zion") if each in DESIGNS]


@pytest.mark.parametrize("design", DELETED)
def test_without_a_design_the_others_run_as_pinned(design, tmp_path):
    copy = copy_without(design, tmp_path)
    assert not list(copy.rglob(design)) and not (copy / f"configs/tees/{design}.toml").exists()
    run_tests(copy, "--collect-only")
    run_tests(copy, *QUICK)


@pytest.mark.thorough
@pytest.mark.parametrize("design", DELETED)
def test_without_a_design_the_other_tests_pass(design, tmp_path):
    run_tests(copy_without(design, tmp_path), "-k", "not test_without_a_design")
