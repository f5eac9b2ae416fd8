"""Each monitor under random valid and invalid calls, on several harts, under the checker."""

import re
import struct

import pytest

from teesim.backends.spike import backend as spike
from teesim.common.sources import ROOT
from teesim.jobs.records import read_log
from teesim.measure.violations import describe
from tests.support.flaws import flaws_of, with_flaw
from tests.support.scenarios import KILLED, scenario_job

CALLS = re.findall(r"^    CALL_(\w+),", (ROOT / "firmware/common/abi.h").read_text(), re.MULTILINE)
# Scrubbing and slices are short, so that the harts meet often.
BUSY = {"memory.pool": "32MiB", "memory.chunk": "256KiB", "runtime.pages": "4KiB"}
BUSY |= {"dram.latency": "2ns", "scheduler.tick": "10us", "scheduler.slice": 1, "enclaves": 16}
MONITORS = {
    "coffer": {"memory.fragmentation": 0.25},
    "keystone": {"tee": "keystone", "enclaves": 6},
    "keystone with host LPMP": {"tee": "keystone", "keystone.host_lpmp": True, "enclaves": 8},
    "penglai": {"tee": "penglai", "runtime.port": "user", "enclaves": 5},
    "dep-tee": {"tee": "dep-tee", "runtime.port": "user", "enclaves": 8},
    "none": {"tee": "none"},
}
ROUNDS = [
    {"runtime.port": "supervisor", "interleave.cycles": 50},
    {"runtime.port": "user", "platform": "d1", "pmp.cached_in_tlb": True, "l2tlb.verdicts": True},
]
# A writer is seldom on another hart just as its segment is transferred, and no host writes SPMP.
UNREACHED = ("no shootdown at a transfer", "the host's SPMP locks stay")
FOUND = [flaw for tee in ("coffer", "dep-tee") for flaw in flaws_of(tee) if flaw not in UNREACHED]


def check(monitor, seed):
    """Gives how often each call succeeded, and failed."""
    settings = BUSY | ROUNDS[seed % len(ROUNDS)] | MONITORS[monitor]
    job = scenario_job("random_calls", settings, variation=seed)
    simulation = spike.simulate(job)
    report, log = simulation.report, read_log(simulation.console)
    assert not report["violation"], describe(job, report["violation"])
    assert report["checker"] == ("inactive" if monitor == "none" else "active")
    assert [text for _, text in log.failures if not text.startswith(KILLED)] == []
    assert (report["ending"], log.stdout[0]) == ("exit", b"random_calls")
    return dict(zip(CALLS, struct.iter_unpack("<QQ", log.stderr[0]), strict=True))


@pytest.mark.parametrize("seed", range(len(ROUNDS)))
@pytest.mark.parametrize("monitor", MONITORS)
def test_random_calls_break_nothing(monitor, seed):
    calls = ["DESTROY", "RESUME", "RESIZE_POOL", "CHANNEL_LISTEN", "CHANNEL_SEND"]
    calls += ["TRANSFER", "GIVE_DEVICE"] if monitor in ("coffer", "none") else []
    calls += [] if monitor == "coffer" else [call for call in CALLS if "SEGMENT" in call]
    unseen = {(call, way) for call in calls for way in (0, 1)}
    for variation in range(seed, 8, len(ROUNDS)):
        tally = check(monitor, variation)
        if not (unseen := {(call, way) for call, way in unseen if not tally[call][way]}):
            break
    assert not unseen, "each should go both ways"


@pytest.mark.parametrize("flaw", FOUND)
def test_random_calls_find_each_flaw(flaw):
    settings = BUSY | ROUNDS[0] | (MONITORS["dep-tee"] if flaw in flaws_of("dep-tee") else {})
    jobs = (scenario_job("random_calls", settings, variation=seed) for seed in range(8))
    assert any(spike.simulate(with_flaw(job, flaw)).report["violation"] for job in jobs)
