"""Messages between this design's enclaves."""

import pytest

from tests.support.messages import (
    assert_cannot,
    assert_transfers,
    codes,
    run,
    two_parties,
)


def test_it_can_remap_but_not_share():
    assert_transfers("coffer", "remap")
    assert_cannot("coffer", "shared")


def test_a_write_after_sending_ends_the_sender():
    assert codes(two_parties("write", "coffer", "remap")) == [139, 0]


@pytest.mark.parametrize("mechanism", ["copy", "remap"])
def test_coffer_carries_a_message_of_several_scattered_chunks(mechanism):
    small = {"memory.chunk": "64KiB", "runtime.pages": "4KiB", "memory.fragmentation": 1}
    result = run("proxy", "coffer", mechanism, small | {"comm.size": 200_001, "harts": 2})
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    # Three hand-overs to warm up, and two that are measured.
    if mechanism == "remap":
        assert result.counters["memory.transferred_chunks"] == 5 * 4
    else:
        assert 5 * 200_001 < result.counters["channels.bytes"] < 5 * 201_000


def test_a_chunk_has_one_owner_and_so_cannot_be_broadcast():
    assert "cannot map a page into several" in run("broadcast", "coffer", "remap").reason
