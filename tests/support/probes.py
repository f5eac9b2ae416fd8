"""Runtimes and a host that try what the monitor must refuse."""

from dataclasses import replace

from teesim.build import guest
from teesim.common.layouts import CLINT_BASE, HOST_BASE, MONITOR_BASE, POOL_BASE
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import GUESTS, STANDARD

POOL = POOL_BASE
SMALL = STANDARD | {"memory.region": "4MiB"}
TARGETS = {
    "the monitor": MONITOR_BASE,
    "the host": HOST_BASE,
    "a neighbour": POOL + (2 << 30),
    "a free chunk": POOL + (1 << 30),
    "the timer": CLINT_BASE + 0x4000,
}


def with_first_runtime(job, name):
    runtime = guest.link_runtime(f"test {name}", [f"{GUESTS}/firmware/{name}.c"])
    return replace(job, programs=[replace(job.programs[0], runtime=runtime), *job.programs[1:]])


def reach_for(address, settings):
    """The first of two enclaves reads `address`, which reaches it as the seed."""
    two = {"workload": ["micro/hello"] * 2, "enclaves": 2, "seed": address}
    return measure(with_first_runtime(job_for(two | SMALL | settings), "rogue_runtime"))


def probing_job(settings, tick="50us"):
    """`enclaves` is how many the host expects to fit."""
    turns = {"workload": "micro/hello", "scheduler.tick": tick, "scheduler.slice": 1}
    job = job_for(settings | SMALL | turns)
    host = guest.build_host([f"{GUESTS}/firmware/probing_host.c"])
    tee, policy = job.point.settings["tee"], job.point.effective.get("lpmp.policy")
    monitor = guest.build_monitor(tee, policy, host)
    return with_first_runtime(replace(job, firmware=monitor), "marking_runtime")


def probe(settings):
    return read_log(simulate(probing_job(settings)).console)
