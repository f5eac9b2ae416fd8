"""Kernels on which gem5's cores, as we configure them, take the time that ours do."""

import pytest

from tests.backends.gem5.support import needs_gem5
from tests.support import observe

pytestmark = needs_gem5

EVERY_CORE = ["independent", "jumps", "loads", "stores", "misses", "misses_with_dependants"]
OUT_OF_ORDER = ["load_chain", "alternating_jumps", "misses_far_apart", "streaming"]
OUT_OF_ORDER += ["compressed_branches", "store_misses"]


@pytest.mark.parametrize(
    ("platform", "kernels"), [("boom", EVERY_CORE + OUT_OF_ORDER), ("unmatched", EVERY_CORE)]
)
def test_each_part_of_the_pipeline_agrees(platform, kernels):
    spike, gem5 = (
        observe("pipeline.c", {"platform": platform, "backend": each}) for each in ("spike", "gem5")
    )
    assert {name: gem5[name] for name in kernels} == pytest.approx(
        {name: spike[name] for name in kernels}, rel=0.1
    )
