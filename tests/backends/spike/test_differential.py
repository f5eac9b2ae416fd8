"""Against stock Spike: a program that fences correctly sees the same traps and values."""

import re
import subprocess

import pytest

from teesim.backends.spike import stock
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import PLATFORMS, STANDARD, bare_metal, first

# Success, each access fault, page fault and guest-page fault, and an ecall from U, S and VS.
CAUSES = {0, 1, 5, 7, 8, 9, 10, 12, 13, 15, 20, 21, 23}


@pytest.mark.needs("dtc")
@pytest.mark.parametrize("seed", first(6, range(2 * len(PLATFORMS))))
def test_random_page_tables_and_pmp_entries(tmp_path, seed):
    bits = (39, 48, 57)[seed % 3]
    defines = [f"-DSEED={seed}", f"-DWIDEST={8 + seed % 3}"]
    settings = STANDARD | {
        "firmware": bare_metal("random_paging.c", defines=defines),
        "platform": PLATFORMS[seed % len(PLATFORMS)],
        "isa": "rv64gch" if seed % 5 == 0 else "rv64gch_zicclsm",
        "mmu.address_bits": bits,
        "pmp.grain": 4 if seed % 4 < 2 else "4KiB",
        "pmp.cached_in_tlb": (seed + seed // len(PLATFORMS)) % 2,
    }
    job = job_for(settings)
    command = stock.spike_command(job, tmp_path)
    theirs = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    # With Zicclsm, Spike gives a misaligned atomic cause 7. The specification allows the cores' 6.
    lines = re.sub(r"(?m)^(2 \w*[^08] )7 ", r"\g<1>6 ", theirs.stdout).splitlines()
    assert {int(line.split()[2], 16) for line in lines} >= CAUSES

    fast, reference = (
        measure(job_for(settings, {"engine": each})) for each in ("fast", "reference")
    )
    assert fast.stdout.splitlines() == lines
    assert (reference.stdout, reference.cycles) == (fast.stdout, fast.cycles)
