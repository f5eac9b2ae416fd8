"""What the baseline's monitor leaves undone."""

import pytest

import teesim
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from tests.support.probes import probe
from tests.support.scenarios import scenario_job


def test_the_probing_host_sees_through_the_baseline():
    log = probe({"tee": "none", "memory.pool": "8MiB", "enclaves": 4})
    assert (0, "!can_read(POOL_BASE)") in log.failures
    assert (1, "chunk[100] == 0") in log.failures


def test_the_baseline_moves_them_too_and_scrubs_nothing():
    log = read_log(simulate(scenario_job("migration", {"tee": "none"})).console)
    assert log.failures == [(0, "is_scrubbed(half, POOL_BASE + pool_size)")]
    assert log.counters["memory.migrated_chunks"] == 4


@pytest.mark.parametrize("entries", [0, 1, 2])
def test_it_needs_no_pmp_entry(entries):
    assert teesim.run("micro/hello", {"pmp.entries": entries}, tee="none").stdout == "hello\n"
