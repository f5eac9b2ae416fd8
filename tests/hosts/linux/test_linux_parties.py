"""comm/ workloads between Linux guests, through the host's buffer."""

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.settings.components import load_design
from tests.support import first
from tests.support.cases import DESIGNS
from tests.support.messages import MECHANISMS, WORK, codes, metrics, run

pytestmark = pytest.mark.needs("mmdebstrap")

GUEST_DESIGNS = [tee for tee in reversed(DESIGNS) if load_design(tee).has_guests]
LINUX = {"host": "linux", "limit.instructions": "8G"}


def assert_accounts_for(found, mechanism):
    spent = {name for name in ("copy", "encryption", "mapping") if found[f"{name}_cycles"]}
    assert spent == WORK[mechanism] and found["use_cycles"] > 5003 / 8


@pytest.mark.parametrize("tee", first(1, GUEST_DESIGNS))
def test_an_encrypted_request_gets_its_reply(tee):
    assert_accounts_for(metrics("client-server", tee, "copy-encrypt", LINUX), "copy-encrypt")


@pytest.mark.thorough
@pytest.mark.parametrize("tee", GUEST_DESIGNS)
@pytest.mark.parametrize(("pattern", "harts"), [("pairs", 1), ("broadcast", 2)])
def test_several_parties_share_harts(tee, pattern, harts):
    found = metrics(pattern, tee, "copy", LINUX | {"harts": harts, "comm.parties": 2})
    assert_accounts_for(found, "copy")


@pytest.mark.thorough
def test_a_users_party_notices_what_the_host_alters():
    result = teesim.run(
        ROOT / "tests/guests/programs/two_parties.toml",
        LINUX | {"comm.mechanism": "copy-encrypt"},
        tee=GUEST_DESIGNS[0],
        args=["tamper", MECHANISMS.index("copy-encrypt")],
    )
    assert codes(result) == [0, 137] and "its tag does not hold" in result.enclaves[1].stderr


@pytest.mark.parametrize("mechanism", ["remap", "shared"])
def test_guests_hand_on_no_pages(mechanism):
    result = run("pairs", GUEST_DESIGNS[0], mechanism, LINUX)
    assert result.status == "unsupported" and "no page of one guest to another" in result.reason
