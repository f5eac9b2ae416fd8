"""Runs the scenarios about memory that enclaves share."""

import struct

from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from teesim.measure.violations import describe
from tests.support.scenarios import KILLED, scenario_job

# Little to scrub, and quickly.
SMALL = {"memory.chunk": "64KiB", "runtime.pages": "4KiB", "dram.latency": "2ns"}
CHUNKS, SEGMENTS, REMAPPING = 1, 2, 4  # as in firmware/common/abi.h


def segment_job(scenario, settings, remapped=False):
    return scenario_job(scenario, SMALL | settings, variation=remapped)


def run_segments(scenario, settings, remapped=False):
    """Gives the numbers that it told. Its own checks say which enclaves have to end."""
    job = segment_job(scenario, settings, remapped)
    simulation = simulate(job)
    assert not simulation.report.violation, describe(job, simulation.report.violation)
    log = read_log(simulation.console)
    assert [text for _, text in log.failures if not text.startswith(KILLED)] == []
    assert log.stdout[0].decode() == scenario, "it did not finish"
    return [number for (number,) in struct.iter_unpack("<q", log.stderr[0])]


def refusal(scenario, settings, remapped=False):
    result = measure(segment_job(scenario, settings, remapped))
    assert result.status == "unsupported", result.reason
    return result.reason
