"""Whatever ends a sweep, its finished points stay, and no simulator runs on."""

import os
import signal
import subprocess

import pandas as pd
import pytest

import teesim
from teesim.build.cache import built, cache_folder
from teesim.jobs.simulation import prepare
from teesim.workflows.run import job_for
from tests.support import (
    first,
    has_ended,
    musl_program,
    same_results,
    simulators_of,
    started,
    stored_results,
    wait_until,
)
from tests.support.disks import on_a_small_disk


@pytest.fixture
def study(tmp_path):
    """Its third point counts for hours."""
    (tmp_path / "scratch").mkdir()
    program = musl_program("misbehave")
    text = f'[set]\nworkload = "{program}"\n[axes]\nargs = ["a", "b", "count", "c"]'
    (tmp_path / "study.toml").write_text(text)
    return tmp_path / "study.toml"


def sweeping(study, **options):
    scratch = {"TMPDIR": str(study.with_name("scratch"))}
    return started("sweep", study, "--out", study.parent, "--jobs", 1, env=scratch, **options)


def endless_simulator(process, folder):
    wait_until(lambda: stored_results(folder) == 2)
    return wait_until(lambda: simulators_of(process))[0]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_sweep_resumes(study, tmp_path, simulated, how):
    with sweeping(study) as process:
        simulator = endless_simulator(process, tmp_path)
        process.send_signal(how)
        assert process.wait() in (130, -signal.SIGKILL)
    wait_until(lambda: has_ended(simulator))
    assert list(teesim.load(tmp_path)["status"]) == ["ok", "ok", "error", "error"]
    assert how == signal.SIGKILL or not any((tmp_path / "scratch").iterdir())

    study.write_text(study.read_text().replace('"count", ', ""))
    assert list(teesim.sweep(study, tmp_path)["status"]) == ["ok"] * 3
    assert [point["args"] for point in simulated] == [["c"]]


def test_ctrl_c_at_a_terminal_reaches_the_simulator_too_and_stores_no_failure(study, tmp_path):
    with sweeping(study, stderr=subprocess.PIPE) as process:
        endless_simulator(process, tmp_path)
        os.killpg(process.pid, signal.SIGINT)
        assert "Stopped" in process.communicate()[1]
    assert teesim.load(tmp_path)["reason"][2] == "not run yet"


def test_a_killed_simulator_costs_only_its_own_point(study, tmp_path):
    with sweeping(study, stderr=subprocess.PIPE) as process:
        endless_simulator(process, tmp_path).kill()
        assert "1 points did not run" in process.communicate()[1] and process.returncode == 1
    table = pd.read_csv(tmp_path / "results.csv")
    assert list(table["status"]) == ["ok", "ok", "error", "ok"] and stored_results(tmp_path) == 3
    assert "signal 9" in table["reason"][2]


def test_a_simulator_that_starts_after_its_harness_has_died_ends_at_once(tmp_path):
    job = job_for({"workload": musl_program("misbehave"), "args": "count"})
    prepare(job, tmp_path)
    words, environment = job.backend.command(job, tmp_path)
    harness, console = os.pipe()
    os.close(harness)
    done = subprocess.run(words, cwd=tmp_path, env=environment, stdout=console, timeout=120)
    os.close(console)
    assert done.returncode == -signal.SIGKILL


SEEDS = '[set]\nworkload = "micro/hello"\ntee = "none"\n[axes]\nseed = "1..8"'


@pytest.mark.needs("unshare")
@pytest.mark.parametrize("kibibytes", first(1, [72, 8, 180]))  # fills the store, or a figure
def test_a_full_disk_keeps_what_was_stored(tmp_path, simulated, kibibytes):
    (tmp_path / "study.toml").write_text(SEEDS)
    script = "teesim sweep study.toml --out disk/out; ended=$?; cp -r disk/out out; exit $ended"
    done = on_a_small_disk(tmp_path, kibibytes, script)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "disk is full" in done.stderr or "No space left" in done.stderr
    assert not list((tmp_path / "out").glob("*.partial"))

    kept = stored_results(tmp_path / "out")
    assert (0 < kept < 8) == (kibibytes == 72)
    assert done.stdout.count(" ok ") == 8 * (kibibytes == 180)
    assert set(teesim.sweep(tmp_path / "study.toml", tmp_path / "out")["status"]) == {"ok"}
    assert len(simulated) == 8 - kept


@pytest.mark.needs("unshare")
def test_a_full_scratch_disk_gives_no_result(tmp_path):
    (tmp_path / "study.toml").write_text(SEEDS)
    done = on_a_small_disk(tmp_path, 64, "TMPDIR=$PWD/disk teesim sweep study.toml --out out")
    assert done.returncode == 1 and "8 points did not run" in done.stderr
    assert "No space left" in done.stderr and stored_results(tmp_path / "out") == 0


def test_a_build_that_fails_half_way_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    def half(target):
        target.write_text("ha")
        raise OSError("No space left on device")

    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))
    with pytest.raises(OSError, match="No space"):
        built("file", [], "recipe", half)
    assert built("file", [], "recipe", lambda target: target.write_text("all")).content == b"all"


def test_two_sweeps_share_a_store_and_a_cache(tmp_path, simulated):
    """Neither has its program built yet."""
    (tmp_path / "new.c").write_text(
        f"// {tmp_path} {cache_folder()}\nint main(void) {{ return 0; }}"
    )
    (tmp_path / "new.toml").write_text('sources = "new.c"')
    (study := tmp_path / "study.toml").write_text('[set]\nworkload = "new.toml"\ntee = "none"')
    piped, axes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}, ("1..6", "4..10")
    one, other = (
        started("sweep", study, "--out", tmp_path, "--axis", f"seed={seeds}", **piped)
        for seeds in axes
    )
    with one as first_sweep, other as second_sweep:
        printed = [each.communicate() for each in (first_sweep, second_sweep)]
    assert (first_sweep.returncode, second_sweep.returncode) == (0, 0)
    assert [output.count(" ok ") for output, _ in printed] == [6, 7]
    assert "".join(log for _, log in printed).count("Building new") == 1
    assert list(pd.read_csv(tmp_path / "results.csv")["id"]) == list(teesim.load(tmp_path)["id"])

    both = teesim.sweep(study, tmp_path, axes={"seed": "1..10"})
    assert not simulated
    same_results(both, teesim.sweep(study, tmp_path / "alone", axes={"seed": "1..10"}))
