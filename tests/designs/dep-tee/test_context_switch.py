"""dep_tee.context_switch=published: every SPMP entry is rewritten each way, with a fence."""

from tests.support.audits import breached, outcome_of
from tests.support.messages import metrics

PUBLISHED = {"dep_tee.context_switch": "published"}


def test_a_switch_pays_for_every_entry_and_a_transfer_for_none():
    def cost(switch, entries):
        settings = {"dep_tee.context_switch": switch, "spmp.entries": entries}
        found = metrics("producer-consumer", "dep-tee", "shared", settings)
        return found["switch_cycles"], found["fence_cycles"]

    (ours, our_fence), (few, _), (many, their_fence) = (
        cost(*each) for each in (("teesim", 16), ("published", 8), ("published", 16))
    )
    # Out of one enclave and into the other: at least a fence and three CSR accesses an entry.
    assert many - few > 2 * 8 * 4 and many - ours > 2 * 16 * 4
    assert their_fence < 2 * our_fence


def test_the_audit_finds_no_more():
    assert breached(PUBLISHED, tee="dep-tee") == breached(tee="dep-tee")
    assert outcome_of("flip_with_spmp_locked", PUBLISHED | {"tee": "dep-tee"}) == "blocked"
