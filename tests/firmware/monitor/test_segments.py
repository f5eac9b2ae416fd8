"""Memory that enclaves share: the calls, who may write when, and what the entries hold."""

import pytest

from tests.support.cases import case_id, cases
from tests.support.segments import REMAPPING, SEGMENTS, refusal, run_segments

NOT_SUPPORTED = -2  # as in firmware/common/abi.h
every_kind = pytest.mark.parametrize(("settings", "remapped"), cases("SEGMENT_KINDS"), ids=case_id)


@every_kind
def test_a_bad_call_is_refused_and_changes_nothing(settings, remapped):
    run_segments("segment_calls", settings, remapped)


@every_kind
def test_a_member_has_just_the_rights_that_the_owner_dealt(settings, remapped):
    run_segments("segment_rights", settings, remapped)


@every_kind
def test_writers_on_other_harts_stop_before_the_call_returns(settings, remapped):
    run_segments("segment_writers", settings, remapped)


@every_kind
def test_a_segment_lasts_as_long_as_a_member_and_is_then_scrubbed(settings, remapped):
    run_segments("segment_ends", settings, remapped)


@pytest.mark.parametrize("settings", cases("BUFFERS"), ids=case_id)
def test_a_buffer_is_open_to_the_host_and_one_enclave(settings):
    run_segments("buffer", settings)


@pytest.mark.parametrize(("settings", "offers"), cases("OFFERS"), ids=case_id)
def test_a_design_gives_what_it_offers_and_no_more(settings, offers):
    errors = [0 if offers & kind else NOT_SUPPORTED for kind in (SEGMENTS, REMAPPING)]
    assert run_segments("offers", settings) == [offers, *errors]


@pytest.mark.parametrize(
    ("settings", "remapped", "count", "reason"), cases("SEGMENT_LIMITS"), ids=case_id
)
def test_segments_run_out_with_the_entries_and_give_them_back(settings, remapped, count, reason):
    assert run_segments("segment_entries", settings, remapped) == [count] * 3
    assert reason in refusal("segment_entries", settings, remapped)


@pytest.mark.parametrize(("settings", "remapped"), cases("FULL_MEMBERS"), ids=case_id)
def test_an_enclave_with_no_entry_left_cannot_attach(settings, remapped):
    run_segments("full_member", settings, remapped)


@pytest.mark.parametrize("settings", cases("ONLY_USER_MODE"), ids=case_id)
def test_a_design_for_user_mode_refuses_a_supervisor(settings):
    assert "only in user mode" in refusal("refill", settings | {"runtime.port": "supervisor"})
