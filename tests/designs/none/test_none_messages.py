"""Messages between this design's enclaves."""

from tests.support.messages import assert_transfers, codes, two_parties


def test_it_can_remap_and_share():
    assert_transfers("none", "remap")
    assert_transfers("none", "shared")


def test_a_write_after_sending_reaches_the_receiver():
    assert codes(two_parties("write", "none", "shared")) == [0, 7]
