"""Runs the scenarios of guests/firmware/scenario_host.h: a host whose enclaves obey it."""

import functools
import re
from dataclasses import replace

from teesim.build import guest
from teesim.build.cache import sources
from teesim.common.sources import ROOT
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.violations import describe
from teesim.workflows.run import job_for
from tests.support import GUESTS, STANDARD

FOLDER = f"{GUESTS}/firmware"
SCENARIOS = re.findall(r"each\((\w+)\)", (ROOT / FOLDER / "scenario_host.h").read_text())
KILLED = "the monitor ended it for a forbidden access"


@functools.cache
def scenario_runtime():
    return guest.link_runtime("test runtime", [f"{FOLDER}/scenario_runtime.c"])


@functools.cache
def scenario_host():
    return guest.build_host([f"{FOLDER}/scenario_host.c", *sources(f"{FOLDER}/*_scenarios.c")])


@functools.cache
def _monitor(tee, policy):
    return guest.build_monitor(tee, policy, scenario_host())


def scenario_job(scenario, settings, variation=0):
    fixed = {"workload": "micro/hello", "seed": SCENARIOS.index(scenario) + 256 * variation}
    small = {"harts": 4, "memory.pool": "32MiB", "memory.region": "4MiB", "runtime.verify": False}
    job = job_for(fixed | small | STANDARD | {"limit.instructions": "200M"} | settings)
    program = replace(job.programs[0], runtime=scenario_runtime())
    monitor = _monitor(job.point.settings["tee"], job.point.effective.get("lpmp.policy"))
    return replace(job, firmware=monitor, programs=[program])


def run_scenario(scenario, settings, killed=()):
    """Gives the log, once every check has held and just those enclaves were ended."""
    job = scenario_job(scenario, settings)
    simulation = simulate(job)
    assert not simulation.report.violation, describe(job, simulation.report.violation)
    log = read_log(simulation.console)
    assert all(text.startswith(KILLED) for _, text in log.failures), log.failures
    assert {enclave for enclave, _ in log.failures} == set(killed), log.failures
    assert log.stdout[0].decode() == scenario, "it did not finish"
    return log
