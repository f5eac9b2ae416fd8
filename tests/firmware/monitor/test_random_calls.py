"""Each monitor under random valid and invalid calls, on several harts, under the checker."""

import re
import struct

import pytest

from teesim.common.sources import ROOT
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.violations import describe
from tests.support.cases import case_id, cases
from tests.support.random_calls import BUSY, ROUNDS
from tests.support.scenarios import KILLED, scenario_job
from tests.support.segments import CHUNKS, REMAPPING, SEGMENTS

CALLS = re.findall(r"^    CALL_(\w+),", (ROOT / "firmware/common/abi.h").read_text(), re.MULTILINE)


def check(form, protects, seed):
    """Gives how often each call succeeded, and failed, or None if the run was derailed."""
    settings = BUSY | ROUNDS[seed % len(ROUNDS)] | form
    job = scenario_job("random_calls", settings, variation=seed)
    simulation = simulate(job)
    report, log = simulation.report, read_log(simulation.console)
    assert not report.violation, describe(job, report.violation)
    assert report.checker == ("active" if protects else "inactive")
    assert [text for _, text in log.failures if not text.startswith(KILLED)] == []
    if not protects and report.ending == "limit.instructions":
        return None  # with nothing to stop wild stores, about one variation in 20 ends in a loop
    assert (report.ending, log.stdout[0]) == ("exit", b"random_calls")
    return dict(zip(CALLS, struct.iter_unpack("<QQ", log.stderr[0]), strict=True))


@pytest.mark.parametrize("seed", range(len(ROUNDS)))
@pytest.mark.parametrize(("form", "offers", "protects"), cases("RANDOM_CALLS"), ids=case_id)
def test_random_calls_break_nothing(form, offers, protects, seed):
    calls = ["DESTROY", "RESUME", "RESIZE_POOL", "CHANNEL_LISTEN", "CHANNEL_SEND"]
    calls += ["TRANSFER", "GIVE_DEVICE"] if offers & CHUNKS else []
    calls += (
        [call for call in CALLS if "SEGMENT" in call] if offers & (SEGMENTS | REMAPPING) else []
    )
    unseen = {(call, way) for call in calls for way in (0, 1)}
    for variation in range(seed, 8, len(ROUNDS)):
        if not (tally := check(form, protects, variation)):
            continue
        if not (unseen := {(call, way) for call, way in unseen if not tally[call][way]}):
            break
    assert not unseen, "each should go both ways"
