"""teesim as a stranger gets it."""

import json
import os
import subprocess
import sys

import pytest

import teesim
from teesim.build.tools import version
from teesim.common.sources import ROOT
from tests.support import cli, first

SMALL = ["workload=micro/random", "args=10 500"]
STUDY = """
[axes]
workload = "micro/hello"
"l1d.ways" = [2, 4]
"""


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *words, "--no-deps"], check=True)


def wheel(folder):
    pip("wheel", "--wheel-dir", folder, ROOT)
    return next(folder.glob("teesim-*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module", params=first(1, [wheel, git_url]))
def site(request, tmp_path_factory):
    """Where teesim is installed, and which nothing changes. Its dependencies are this Python's."""
    folder = tmp_path_factory.mktemp("installed")
    site = folder / "site packages é"
    pip("install", "--no-compile", "--target", site, request.param(folder))
    installed = contents(site)
    asked = [sys.executable, "-B", "-c", "from teesim.common.sources import ROOT; print(ROOT)"]
    root = subprocess.check_output(asked, cwd=folder, env=os.environ | {"PYTHONPATH": str(site)})
    assert os.fsdecode(root).startswith(str(site))
    yield site
    assert contents(site) == installed


def installed_teesim(site, folder, *words):
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [site / "bin/teesim", *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_installation_has_every_file_and_no_link(site):
    def files(top):
        found = (path for path in top.rglob("*") if path.is_file())
        return {path.relative_to(top) for path in found if "__pycache__" not in path.parts}

    package = site / "teesim"
    for folder in ("configs", "examples", "firmware", "models", "sim", "workloads"):
        assert files(package / "sources" / folder) >= files(ROOT / folder)
    for folder in ("analysis", "workflows/templates"):
        assert files(package / folder) == files(ROOT / "teesim" / folder) != set()
    assert not any(path.is_symlink() for path in contents(site))
    assert any(path.name == "LICENSE" for path in contents(site))


def test_an_installation_sweeps_and_has_the_results_of_the_checkout(site, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    installed_teesim(site, tmp_path, "sweep", "study.toml")
    table = teesim.load(tmp_path / "results/study")
    assert len(table) >= 2 and set(table["status"]) == {"ok"}
    there = json.loads(installed_teesim(site, tmp_path, "run", "micro/hello", "--json"))
    here = teesim.run("micro/hello")
    assert (there["provenance"]["key"], there["cycles"]) == (here.provenance["key"], here.cycles)


def test_an_installation_makes_a_plug_in_and_runs_it(site, tmp_path):
    installed_teesim(site, tmp_path, "new", "tee", "mine")
    printed = installed_teesim(site, tmp_path, "run", "micro/hello", "--tee", "./mine", "--json")
    assert json.loads(printed)["status"] == "ok"


def test_an_installation_reproduces_a_figure(site, tmp_path):
    changes = (f"--set={each}" for each in SMALL)
    installed_teesim(site, tmp_path, "reproduce", "coffer/fig8", "--no-packages", *changes)
    assert set(teesim.load(tmp_path / "results/coffer-fig8")["status"]) == {"ok"}
    assert (tmp_path / "results/coffer-fig8/coffer-fig8.pdf").exists()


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
        ("reproduce crosscheck/co", "crosscheck/communication"),
        ("run rv8/sh", "rv8/sha512"),
        ("run x --tee no", "none"),
        ("sweep x --set lpmp.fl", "lpmp.flush="),
    ],
)
def test_a_shell_completes(typed, offered):
    asked = {"COMP_WORDS": f"teesim {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = cli(env=os.environ | asked | {"_TEESIM_COMPLETE": "complete_bash"})
    assert done.stdout.split() == [offered]
