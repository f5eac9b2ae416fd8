"""Penglai's pools."""

import pytest

from tests.support.segments import refusal, run_segments

PENGLAI = {"tee": "penglai"}


@pytest.mark.parametrize(("entries", "pool", "count"), [(8, 4, 5), (4, 4, 1), (5, 8, 4)])
def test_penglai_has_a_pool_for_all_but_three_entries_and_gets_them_back(entries, pool, count):
    settings = PENGLAI | {"pmp.entries": entries, "penglai.pool": f"{pool}MiB"}
    assert run_segments("refill", settings) == [count] * 2
    assert f"for only {entries - 3} pools" in refusal("refill", settings)
