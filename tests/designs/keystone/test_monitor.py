"""Keystone's regions, and the host's view of them."""

import pytest

import teesim
from teesim.common.errors import InputError
from tests.support import PLATFORMS
from tests.support.probes import SMALL
from tests.support.scenarios import run_scenario

HOST_LPMP = {"tee": "keystone", "keystone.host_lpmp": True}


@pytest.mark.parametrize(
    ("entries", "region", "capacity"),
    [(8, "4MiB", 6), (16, "4MiB", 14), (8, "6MiB", 3), (64, "4MiB", 62)],
)
def test_keystone_holds_as_many_enclaves_as_pmp_allows(entries, region, capacity):
    settings = {"tee": "keystone", "pmp.entries": entries, "memory.region": region}
    full = teesim.run("micro/hello", settings, enclaves=capacity)
    assert (full.status, full.counters["enclaves.completed"]) == ("ok", capacity)
    over = teesim.run("micro/hello", settings, enclaves=capacity + 1)
    assert over.status == "unsupported" and f"only {capacity} enclaves" in over.reason


def test_host_lpmp_lifts_keystones_limit():
    settings = SMALL | {"keystone.host_lpmp": True, "harts": 2}
    result = teesim.run("micro/hello", settings, tee="keystone", enclaves=10)
    assert (result.status, result.counters["enclaves.peak_live"]) == ("ok", 10)


def test_a_region_that_cannot_be_protected_whole_is_refused_with_its_size():
    def run(region):
        settings = {"memory.pool": "8MiB", "memory.region": region}
        return teesim.run("micro/hello", settings, tee="keystone")

    for region in ("0", "4KiB", "8196KiB"):
        with pytest.raises(InputError, match=f"memory.region.*{region}"):
            run(region)
    assert "10 contiguous MiB, and memory.pool (8 MiB)" in run("10MiB").reason


def test_keystone_cannot_run_on_fragmented_memory():
    result = teesim.run("micro/hello", {"memory.fragmentation": 0.5}, tee="keystone")
    assert result.status == "unsupported" and "contiguous" in result.reason


@pytest.mark.parametrize("settings", [{"tee": "keystone"}, HOST_LPMP])
def test_keystone_moves_nothing_and_says_so(settings):
    run_scenario("fixed_regions", settings)


def test_the_hosts_view_is_loaded_on_demand_page_tables_and_all():
    log = run_scenario("host_paging", HOST_LPMP | {"memory.pool": "256MiB"})
    assert log.counters["lpmp.host_faults"] > 3 * 32 and not log.unsupported


@pytest.mark.parametrize("platform", [name for name in PLATFORMS if name != "unmatched"])
def test_no_platforms_tlb_or_cache_outlives_a_change_of_the_hosts_view(platform):
    run_scenario("host_paging", HOST_LPMP | {"platform": platform, "memory.pool": "128MiB"})
