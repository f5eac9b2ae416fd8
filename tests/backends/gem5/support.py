"""What the tests that need gem5 share."""

import os

import pytest

import teesim

needs_gem5 = pytest.mark.skipif(not os.environ.get("TEESIM_GEM5"), reason="TEESIM_GEM5 is not set")

CORES = ["timing", "minor", "o3"]
SMALL = {"runtime.verify": False, "memory.region": "4MiB", "runtime.pages": "4KiB"}
THRASHING = {"args": "1 300", "memory.chunk": "64KiB", "memory.fragmentation": 1}


def on_both(workload, settings):
    spike, gem5 = (
        teesim.run(workload, SMALL | settings, backend=each) for each in ("spike", "gem5")
    )
    assert (gem5.status, gem5.exit_code) == (spike.status, spike.exit_code), gem5.reason
    assert (gem5.stdout, gem5.checker) == (spike.stdout, spike.checker)
    return spike, gem5
