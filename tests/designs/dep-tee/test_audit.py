"""What the audit finds under Dep-TEE."""

import pytest

from teesim.workflows.audit.scenarios import SCENARIOS
from tests.support.audits import outcome_of, outcomes


@pytest.mark.parametrize(("entries", "flip"), [(16, "blocked"), (0, "breached")])
def test_spmp_is_what_stops_a_flip_in_dep_tees_page_tables(entries, flip):
    expected = {"page-table-bit-flip": flip, "write-after-hand-over": "blocked"}
    assert outcomes({"spmp.entries": entries}, tee="dep-tee", scenarios=[*expected]) == expected


def test_dep_tee_blocks_each_attack_in_those_rows_that_applies_to_it():
    """The row would be the same if one of them found nothing to aim at."""
    for each in SCENARIOS["page-table-bit-flip"] + SCENARIOS["write-after-hand-over"]:
        of_chunks = each.endswith("after_giving")
        seen = outcome_of(each, {"tee": "dep-tee"})
        assert seen == ("not-applicable" if of_chunks else "blocked"), each
