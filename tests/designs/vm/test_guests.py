"""Normal guests, which the host runs as their hypervisor."""

import pytest

import teesim
from tests.support.virtual_machines import QUICK, GuestCases, assert_64_guests_take_turns

VM = {"tee": "vm"}


class TestNormalGuests(GuestCases):
    DESIGN, CHECKER = VM, "inactive"

    @pytest.fixture
    def form(self):
        return VM


@pytest.mark.parametrize("platform", ["rocket", "nanhu"])
def test_64_guests_take_turns_with_or_without_vmids(platform):
    assert_64_guests_take_turns(VM | {"platform": platform})


def test_it_says_what_it_needs():
    result = teesim.run("micro/hello", QUICK | VM | {"core.hypervisor": False})
    assert result.status == "unsupported" and "core.hypervisor=true" in result.reason
