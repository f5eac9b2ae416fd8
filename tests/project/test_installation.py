"""teesim as a stranger gets it."""

import os
import subprocess
import sys

import pytest

import teesim
from teesim.build.tools import version
from teesim.common.sources import ROOT
from tests.support import cli

SMALL = ["workload=micro/random", "args=10 500"]


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "source", [str(ROOT), pytest.param(f"git+{ROOT.as_uri()}", marks=pytest.mark.thorough)]
)
def test_an_installed_package_reproduces_a_figure_and_stays_as_it_is(tmp_path, source):
    """Its dependencies are this environment's."""
    site = tmp_path / "site packages é"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", site, source], check=True)
    installed = contents(site)
    assert any(path.name == "LICENSE" for path in installed)

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "from teesim.sources import ROOT; print(ROOT)").startswith(str(site))
    changes = (f"--set={each}" for each in SMALL)
    python("-m", "teesim", "reproduce", "coffer/fig8", "--no-packages", *changes)
    assert set(teesim.load(tmp_path / "results/coffer-fig8")["status"]) == {"ok"}
    assert (tmp_path / "results/coffer-fig8/coffer-fig8.pdf").exists()
    assert contents(site) == installed


def test_another_system_is_named_before_anything_is_built(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    with pytest.raises(teesim.HostError, match="needs Linux on x86-64, and this is Linux on arm64"):
        teesim.run("micro/hello")
    assert not contents(tmp_path)


def test_an_old_python_is_named():
    pretend = (
        "import runpy, sys; sys.version_info = (3, 9); runpy.run_path(sys.argv[1], {}, '__main__')"
    )
    command = [sys.executable, "-c", pretend, ROOT / "run_experiments.py"]
    assert "needs Python 3.11" in subprocess.run(command, capture_output=True, text=True).stderr


def test_the_citation_has_this_version():
    assert f"\nversion: {version('teesim')}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("repr", "reproduce"),
        ("reproduce zion/fa", "zion/faults"),
        ("run rv8/sh", "rv8/sha512"),
        ("run x --tee de", "dep-tee"),
        ("sweep x --set lpmp.fl", "lpmp.flush="),
    ],
)
def test_a_shell_completes(typed, offered):
    asked = {"COMP_WORDS": f"teesim {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = cli(env=os.environ | asked | {"_TEESIM_COMPLETE": "complete_bash"})
    assert done.stdout.split() == [offered]
