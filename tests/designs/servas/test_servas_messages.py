"""Messages between this design's enclaves."""

import pytest

from tests.support import first
from tests.support.messages import (
    assert_cannot,
    assert_transfers,
    codes,
    metrics,
    two_parties,
)


def test_it_can_share_but_not_remap():
    assert_transfers("servas", "shared", work=set())
    assert_cannot("servas", "remap")


def test_a_write_after_sending_reaches_the_receiver():
    assert codes(two_parties("write", "servas", "shared")) == [0, 7]


@pytest.mark.parametrize("pattern", first(1, ["broadcast", "client-server", "proxy", "pairs"]))
def test_shared_data_reaches_every_party_with_no_transfer(pattern):
    machine = {"harts": 3, "mee.engine": "none"}
    assert metrics(pattern, "servas", "shared", machine)["transfer_cycles"] == 0
