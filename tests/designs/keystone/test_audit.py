"""What the audit finds under Keystone."""

from tests.support.audits import outcomes


def test_a_design_with_no_entry_for_a_segment_is_not_attacked_through_one():
    row = "write-after-hand-over"
    assert outcomes({"pmp.entries": 4}, tee="keystone", scenarios=row) == {row: "not-applicable"}
