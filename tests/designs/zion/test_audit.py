"""What the audit finds under ZION."""

import pytest

from tests.support.audits import outcomes


@pytest.mark.parametrize(
    ("settings", "row", "outcome"),
    [
        ({"zion.shared_table": "validated"}, "shared-table", "blocked"),
        ({"zion.shared_vcpu": False, "zion.path": "long"}, "shared-vcpu", "detected"),
        ({"zion.shared_vcpu": False, "zion.path": "long"}, "forwarded-calls", "blocked"),
        ({"zion.path": "long"}, "leftover-registers", "blocked"),
        ({"iopmp.entries": 0}, "dma-read", "breached"),
    ],
)
def test_its_settings_change_their_rows(settings, row, outcome):
    assert outcomes(settings, tee="zion", scenarios=row) == {row: outcome}
