"""A real Dask scheduler and two workers, on loopback."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client

import teesim
from teesim.build.cache import cache_folder
from teesim.common.sources import ROOT
from teesim.runner import worker
from teesim.runner.cluster import _finish
from teesim.runner.serialization import Packer, unpack
from teesim.workflows.run import job_for
from tests.support import (
    has_ended,
    musl_program,
    same_results,
    simulators_of,
    started,
    stored_results,
    wait_until,
)

# So that a worker is as far from the user's files as it would be on another computer.
WITHOUT_THESE_FOLDERS = """
import sys

def refuse(event, details):
    if event in ("open", "subprocess.Popen", "os.scandir") and str(details[0]).startswith({!r}):
        raise PermissionError(f"a worker reached for {{details[0]}}")

sys.addaudithook(refuse)
"""


LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def address_in(contact):
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    return json.loads(contact.read_text())["address"]


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    home: Path  # the user's


@pytest.fixture
def cluster(tmp_path):
    (home := tmp_path / "home").mkdir()
    guard, contact = tmp_path / "guard.py", tmp_path / "scheduler.json"
    guard.write_text(WITHOUT_THESE_FOLDERS.format((str(home), str(cache_folder()))))
    with ExitStack() as stack:

        def dask(*words, **options):
            return stack.enter_context(started(*words, *LOOPBACK, module="dask", **options))

        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", contact)
        workers = [
            dask(
                *("worker", "--scheduler-file", contact, "--nthreads", 1, "--no-nanny"),
                *("--preload", guard),
                env={"TEESIM_CACHE": str(tmp_path / name), "TMPDIR": str(tmp_path)},
            )
            for name in ("one", "other")
        ]
        address = address_in(contact)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(address, scheduler, workers, home)


STUDY = """
[set]
workload = "random"
args = "16 20000"
files = "notes.txt"
memory.fragmentation = 1
lpmp.policy = "mine.c"
l1d.replacement = "theirs.cc"

[axes]
pmp.entries = "6..15"

[explore]
minimise = ["cycles", "hardware_bits"]
budget = 6
"""


def test_results_equal_local_ones_though_a_worker_dies(cluster, monkeypatch, simulated):
    monkeypatch.chdir(cluster.home)
    teesim.new("policy", "mine")
    teesim.new("replacement", "theirs")
    shutil.copy(job_for({"workload": "micro/random"}).programs[0].executable.path, "random")
    Path("notes.txt").write_text("sent along")
    Path("study.toml").write_text(STUDY)
    local = teesim.sweep("study.toml", "local")
    assert set(local["status"]) == {"ok"} and local["cycles"].nunique() > 5

    with started("sweep", "study.toml", "--out", "far", "--scheduler", cluster.address) as sweep:
        wait_until(lambda: stored_results(Path("far")) >= 2)
        doomed = cluster.workers[0]
        (simulator,) = wait_until(lambda: simulators_of(doomed))
        doomed.kill()
        assert stored_results(Path("far")) < len(local) and sweep.wait() == 0
    assert has_ended(simulator)
    same_results(teesim.load("far"), local)

    simulated.clear()
    found = teesim.explore("study.toml", "searched", scheduler=cluster.address)
    same_results(found, teesim.explore("study.toml", "local"))
    assert not simulated


# Each worker ends after a few runs, as at its job's wall time; and at once if it is given seed 3.
SHORT_LIVED = """
import itertools, os
from teesim.runner import worker

runs, measure = itertools.count(1), worker.measure

def measure_or_die(job, *more):
    if next(runs) > {lifetime} or job.point.settings["seed"] == 3:
        os._exit(3)
    return measure(job, *more)

def dask_setup(_):
    worker.measure = measure_or_die
"""


@pytest.mark.parametrize(
    ("allowed", "count"), [(0, 6), pytest.param(3, 30, marks=pytest.mark.thorough)]
)
def test_of_workers_lost_in_turn_only_a_point_that_kills_them_fails(tmp_path, allowed, count):
    """`allowed` is how many lost workers Dask forgives a task; its default is 3."""
    (preload := tmp_path / "short_lived.py").write_text(SHORT_LIVED.format(lifetime=4))
    contact = tmp_path / "scheduler.json"
    both = ("--scheduler-file", contact, *LOOPBACK)
    environment = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": str(allowed)}
    study = tmp_path / "study.toml"
    study.write_text(f'repeats = {count}\n[set]\nworkload = "micro/hello"\ntee = "none"')
    with started("scheduler", "--port", 0, *both, module="dask", env=environment):
        words = ("sweep", study, "--out", tmp_path / "out", "--scheduler", address_in(contact))
        with started(*words) as sweep:
            while sweep.poll() is None:
                options = ("--nthreads", 1, "--no-nanny", "--preload", preload)
                scratch = {"TMPDIR": str(tmp_path)}
                with started("worker", *both, *options, module="dask", env=scratch) as one:
                    wait_until(lambda: {one.poll(), sweep.poll()} != {None})
                    assert one.returncode != 1, "the worker could not start"
    table = teesim.load(tmp_path / "out").set_index("seed")
    assert set(table.drop(index=3)["status"]) == {"ok"} and sweep.returncode == 1
    assert "every worker that ran it was lost" in table["reason"][3]


@pytest.mark.thorough
def test_all_points_finish_though_every_job_meets_its_wall_time(tmp_path):
    """Slurm signals a worker together with its simulators. Some answers are lost on their way."""
    study, contact, out = (tmp_path / name for name in ("study.toml", "scheduler.json", "out"))
    study.write_text('repeats = 30\n[set]\nworkload = "micro/hello"\ntee = "keystone"')
    both, scratch = ("--scheduler-file", contact, *LOOPBACK), {"TMPDIR": str(tmp_path)}
    with (
        started("scheduler", "--port", 0, *both, module="dask"),
        started("sweep", study, "--out", out, "--scheduler", address_in(contact)) as sweep,
    ):
        for how in itertools.cycle([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]):
            enough, options = stored_results(out) + 3, ("--nthreads", 2, "--no-nanny")
            with started("worker", *both, *options, module="dask", env=scratch) as one:
                wait_until(lambda: sweep.poll() is not None or stored_results(out) >= enough)  # noqa: B023
                os.killpg(one.pid, how)
                time.sleep(1)
            if sweep.poll() is not None:
                break
    assert (sweep.returncode, stored_results(out)) == (0, 30)


@pytest.mark.thorough
def test_a_sweep_ends_when_its_scheduler_dies(cluster):
    study = cluster.home / "study.toml"
    study.write_text(
        f'[set]\nworkload = "{musl_program("misbehave")}"\n[axes]\nargs = ["a", "count"]'
    )
    words = ("sweep", study, "--out", cluster.home, "--scheduler", cluster.address)
    with started(*words, stderr=subprocess.PIPE) as sweep:
        wait_until(lambda: stored_results(cluster.home))
        (simulator,) = wait_until(lambda: [s for w in cluster.workers for s in simulators_of(w)])
        cluster.scheduler.kill()
        assert "teesim: 1 points did not run" in sweep.communicate(timeout=120)[1]
    assert list(teesim.load(cluster.home)["status"]) == ["ok", "error"]
    wait_until(lambda: has_ended(simulator), 60)


def test_a_worker_stops_with_its_sweep_and_refuses_another_teesim(cluster, monkeypatch):
    study = cluster.home / "study.toml"
    study.write_text(f'[set]\nworkload = "{musl_program("misbehave")}"\nargs = "count"')
    for how in (signal.SIGINT, signal.SIGKILL):
        with started(
            "sweep", study, "--out", cluster.home, "--scheduler", cluster.address
        ) as sweep:
            (simulator,) = wait_until(
                lambda: [s for w in cluster.workers for s in simulators_of(w)]
            )
            sweep.send_signal(how)
            sweep.wait()
        wait_until(lambda: has_ended(simulator), 30)  # noqa: B023

    monkeypatch.setattr(worker, "harness_digest", lambda: "edited")
    table = teesim.sweep(study, cluster.home, scheduler=cluster.address)
    assert "has another teesim" in table["reason"][0] and stored_results(cluster.home) == 0


def test_gem5s_statistics_come_back_with_a_result(tmp_path):
    """The worker's answer is a stand-in, so that this needs no gem5."""
    result = teesim.run("micro/hello")
    result.settings["backend"] = "gem5"
    result = _finish(SimpleNamespace(result=lambda: (result, "simTicks 5")), tmp_path)
    assert Path(result.provenance["gem5_stats"]).read_text() == "simTicks 5"


def test_a_file_travels_once_however_many_jobs_have_it():
    packer, job = Packer(), job_for({"workload": "micro/hello"})
    outline, names = packer.pack(job)
    other = replace(job, point=job_for({"workload": "micro/hello", "seed": 2}).point)
    assert packer.pack(other)[1] == names == packer.payloads.keys()
    assert len(outline) < 20_000 < len(job.backend.simulator.content)
    assert unpack(outline, packer.payloads).key == job.key


def test_an_address_that_is_none_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(teesim.InputError, match="give tcp://HOST:PORT"):
        teesim.sweep({"set": {"workload": "micro/hello"}}, tmp_path / "out", scheduler="nfs://x:1")
    assert not (tmp_path / "out").exists()


def test_local_runs_need_no_extra(tmp_path):
    (tmp_path / "study.toml").write_text('[set]\nworkload = "micro/hello"\n')
    example = str(ROOT / "examples/searches/pmp.toml")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["dask", "distributed", "optuna"]))
import teesim
teesim.sweep("study.toml")
for verb, more in ((teesim.sweep, {{"scheduler": "127.0.0.1:1"}}), (teesim.explore, {{}})):
    try:
        verb({example!r}, settings={{"lpmp.policy": "mru"}}, **more)
    except teesim.HostError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "'.[cluster]'" in done.stdout and "'.[explore]'" in done.stdout, done.stderr
