"""SERVAS on gem5."""

import teesim
from tests.backends.gem5.support import needs_gem5

SMALL = {"runtime.verify": False, "runtime.pages": "4KiB"}


@needs_gem5
def test_a_tweak_slows_what_misses_the_caches():
    settings = SMALL | {"args": "1 500", "l2.size": "64KiB", "tee": "servas"}
    quick, slow = (
        teesim.run("micro/random", settings | {"mee.tweak_cycles": cycles}, backend="gem5")
        for cycles in (0, 100)
    )
    assert slow.metrics["access_cycles"] > quick.metrics["access_cycles"] + 50
