"""Messages between this design's enclaves."""

from tests.support.messages import (
    assert_cannot,
    assert_most_parties,
    assert_transfers,
    codes,
    two_parties,
)


def test_it_can_share_but_not_remap():
    assert_transfers("keystone", "shared")
    assert_cannot("keystone", "remap")


def test_a_write_after_sending_ends_the_sender():
    assert codes(two_parties("write", "keystone", "shared")) == [139, 0]


def test_it_stops_where_its_entries_run_out():
    assert_most_parties("keystone", "shared", 4)  # six entries, with the segment's
