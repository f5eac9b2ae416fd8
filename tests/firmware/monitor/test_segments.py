"""Memory that enclaves share: the calls, who may write when, and what the entries hold."""

import re
import struct

import pytest

from teesim.backends.spike import backend as spike
from teesim.jobs.records import read_log
from teesim.measure.measure import measure
from teesim.measure.violations import describe
from tests.support.flaws import with_flaw
from tests.support.scenarios import KILLED, scenario_job

# Little to scrub, and quickly.
SMALL = {"memory.chunk": "64KiB", "runtime.pages": "4KiB", "dram.latency": "2ns"}
DEP_TEE, PENGLAI, KEYSTONE = ({"tee": tee} for tee in ("dep-tee", "penglai", "keystone"))
SPMP_OFF = DEP_TEE | {"spmp.entries": 0}
USER = {"runtime.port": "user"}
# The settings, and whether segments are remapped.
KINDS = {
    "SPMP": (DEP_TEE, False),
    "SPMP, asked at each access": (DEP_TEE | {"pmp.cached_in_tlb": False}, False),
    "remapped, with SPMP off": (SPMP_OFF, True),
    "remapped in penglai": (PENGLAI, True),
    "PMP": (KEYSTONE, False),
}
CHUNKS, SEGMENTS, REMAPPING, NOT_SUPPORTED = 1, 2, 4, -2  # as in firmware/common/abi.h


def segment_job(scenario, settings, remapped=False):
    return scenario_job(scenario, SMALL | settings, variation=remapped)


def run_scenario(scenario, settings, remapped=False):
    """Gives the numbers that it told. Its own checks say which enclaves have to end."""
    job = segment_job(scenario, settings, remapped)
    simulation = spike.simulate(job)
    assert not simulation.report["violation"], describe(job, simulation.report["violation"])
    log = read_log(simulation.console)
    assert [text for _, text in log.failures if not text.startswith(KILLED)] == []
    assert log.stdout[0].decode() == scenario, "it did not finish"
    return [number for (number,) in struct.iter_unpack("<q", log.stderr[0])]


def refusal(scenario, settings, remapped=False):
    result = measure(segment_job(scenario, settings, remapped))
    assert result.status == "unsupported", result.reason
    return result.reason


@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_call_is_refused_and_changes_nothing(kind):
    run_scenario("segment_calls", *KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_a_member_has_just_the_rights_that_the_owner_dealt(kind):
    run_scenario("segment_rights", *KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_writers_on_other_harts_stop_before_the_call_returns(kind):
    run_scenario("segment_writers", *KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
def test_a_segment_lasts_as_long_as_a_member_and_is_then_scrubbed(kind):
    run_scenario("segment_ends", *KINDS[kind])


@pytest.mark.parametrize("settings", [DEP_TEE, SPMP_OFF, PENGLAI, KEYSTONE])
def test_a_buffer_is_open_to_the_host_and_one_enclave(settings):
    run_scenario("buffer", settings)


def test_a_running_enclave_can_use_a_segment_where_the_pool_has_just_grown():
    run_scenario("late_segment", DEP_TEE | {"scheduler.tick": "1s"})


@pytest.mark.parametrize(
    ("settings", "offers"),
    [
        (DEP_TEE, SEGMENTS | REMAPPING),
        (SPMP_OFF, REMAPPING),
        (PENGLAI, REMAPPING),
        (KEYSTONE, SEGMENTS),
        (KEYSTONE | USER, SEGMENTS | REMAPPING),
        ({"tee": "coffer"}, CHUNKS),
    ],
)
def test_a_design_gives_what_it_offers_and_no_more(settings, offers):
    errors = [0 if offers & kind else NOT_SUPPORTED for kind in (SEGMENTS, REMAPPING)]
    assert run_scenario("offers", settings) == [offers, *errors]


@pytest.mark.parametrize(
    ("settings", "remapped", "count", "reason"),
    [
        (DEP_TEE, False, 16 - 1, "no SPMP entry left, with spmp.entries=16"),
        (KEYSTONE, False, 8 - 3, "PMP entries for only 6 enclaves and segments"),
        (KEYSTONE | {"keystone.host_lpmp": True}, False, 8 - 1, "no PMP entry left"),
        (PENGLAI, True, 8 - 1, "no PMP entry left"),  # the segments share a pool
    ],
)
def test_segments_run_out_with_the_entries_and_give_them_back(settings, remapped, count, reason):
    assert run_scenario("segment_entries", settings, remapped) == [count] * 3
    assert reason in refusal("segment_entries", settings, remapped)


@pytest.mark.parametrize(("settings", "remapped"), [(DEP_TEE, False), (PENGLAI, True)])
def test_an_enclave_with_no_entry_left_cannot_attach(settings, remapped):
    run_scenario("full_member", settings, remapped)


@pytest.mark.parametrize(("entries", "pool", "count"), [(8, 4, 5), (4, 4, 1), (5, 8, 4)])
def test_penglai_has_a_pool_for_all_but_three_entries_and_gets_them_back(entries, pool, count):
    settings = PENGLAI | {"pmp.entries": entries, "penglai.pool": f"{pool}MiB"}
    assert run_scenario("refill", settings) == [count] * 2
    assert f"for only {entries - 3} pools" in refusal("refill", settings)


@pytest.mark.parametrize("settings", [DEP_TEE, PENGLAI])
def test_a_design_for_user_mode_refuses_a_supervisor(settings):
    assert "only in user mode" in refusal("refill", settings | {"runtime.port": "supervisor"})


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
