"""Dep-TEE's segments, and the checker against its monitor with a safeguard left out."""

import re

import pytest

from teesim.measure.running import measure
from tests.support.flaws import flaws_of, with_flaw
from tests.support.random_calls import finds
from tests.support.segments import run_segments, segment_job

DEP_TEE = {"tee": "dep-tee"}
# A writer is seldom on another hart just as its segment is transferred, and no host writes SPMP.
# Nor is a fresh enclave given another's frame as its buffer, which the audit does.
UNREACHED = ("no shootdown at a transfer", "the host's SPMP locks stay", "any buffer will do")


def test_a_running_enclave_can_use_a_segment_where_the_pool_has_just_grown():
    run_segments("late_segment", DEP_TEE | {"scheduler.tick": "1s"})


# fmt: off
CAUGHT = [
    ("no fence at a transfer", "segment_rights", r"hart 0 .* can still reach .* the monitor"),
    ("no shootdown at a transfer", "segment_writers", r"hart [12] .* enclave 1 .* the monitor"),
    ("a segment is not scrubbed", "segment_ends", r"unscrubbed; its last owner was the monitor"),
]
# fmt: on


@pytest.mark.parametrize(
    ("flaw", "scenario", "reason", "remapped"),
    [
        *((*row, remapped) for row in CAUGHT for remapped in (False, True)),
        ("no SPMP switch", "segment_calls", r"enclave 2 made a load .* the monitor", False),
    ],
)
def test_a_safeguard_that_is_left_out_is_a_violation(flaw, scenario, reason, remapped):
    result = measure(with_flaw(segment_job(scenario, DEP_TEE, remapped), flaw))
    assert result.status == "violation" and re.search(reason, result.reason), result.reason


@pytest.mark.parametrize("flaw", [flaw for flaw in flaws_of("dep-tee") if flaw not in UNREACHED])
def test_random_calls_find_each_flaw(flaw):
    assert finds(flaw, DEP_TEE | {"runtime.port": "user", "enclaves": 8})
