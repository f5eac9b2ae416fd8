"""Messages between this design's enclaves."""

from tests.support.messages import assert_cannot


def test_it_can_only_copy():
    assert_cannot("vm", "remap")
    assert_cannot("vm", "shared")
