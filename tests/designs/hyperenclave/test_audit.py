"""What the audit finds under HyperEnclave."""

import pytest

from tests.support.audits import outcomes, without_and_with_flaw


@pytest.mark.parametrize(
    ("how", "flaw"),
    [
        ("host_loads_saved_registers", "the host's second stage has the monitor"),
        ("enclave_loads_pinned", "a second stage has the whole pool"),
    ],
)
def test_one_safeguard_is_what_stops_an_attack(how, flaw):
    assert without_and_with_flaw(how, "hyperenclave", flaw) == ["blocked", "breached"]


@pytest.mark.parametrize(
    ("settings", "row", "outcome"),
    [
        ({"iopmp.entries": 0}, "dma-write", "breached"),
        ({"mee.engine": "counter-tree"}, "dram-replay", "detected"),
        ({"mee.engine": "none"}, "page-table-bit-flip", "blocked"),
        ({"mee.engine": "none", "hyperenclave.mode": "hu"}, "page-table-bit-flip", "breached"),
    ],
)
def test_its_settings_change_their_rows(settings, row, outcome):
    assert outcomes(settings, tee="hyperenclave", scenarios=row) == {row: outcome}
