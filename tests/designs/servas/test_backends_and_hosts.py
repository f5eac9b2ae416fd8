"""SERVAS on gem5, and with Linux."""

import os

import pytest

import teesim

SMALL = {"runtime.verify": False, "runtime.pages": "4KiB"}


@pytest.mark.skipif(not os.environ.get("TEESIM_GEM5"), reason="TEESIM_GEM5 is not set")
def test_a_tweak_slows_what_misses_the_caches():
    settings = SMALL | {"args": "1 500", "l2.size": "64KiB", "tee": "servas"}
    quick, slow = (
        teesim.run("micro/random", settings | {"mee.tweak_cycles": cycles}, backend="gem5")
        for cycles in (0, 100)
    )
    assert slow.metrics["access_cycles"] > quick.metrics["access_cycles"] + 50


def test_it_does_not_run_with_linux():
    result = teesim.run("micro/hello", tee="servas", host="linux")
    assert result.status == "unsupported" and "tee=servas does not run with Linux" in result.reason
