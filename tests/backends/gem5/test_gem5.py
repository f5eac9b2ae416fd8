"""The gem5 back end, beside Spike."""

from pathlib import Path

import pytest

import teesim
from teesim.backends.gem5.installation import find_gem5
from teesim.common.sources import ROOT
from teesim.settings.components import load_design
from tests.backends.gem5.support import CORES, SMALL, THRASHING, needs_gem5, on_both
from tests.support import assembled, cli
from tests.support.cases import DESIGNS, case_id

pytestmark = needs_gem5

WITHOUT_HYPERVISOR = [tee for tee in DESIGNS if "core.hypervisor" not in load_design(tee).defaults]


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("tee", WITHOUT_HYPERVISOR)
def test_each_design_runs_on_each_core(tee, core):
    spike, gem5 = on_both("micro/hello", {"tee": tee, "gem5.core": core})
    assert (gem5.status, gem5.stdout) == ("ok", "hello\n")
    # O3 may have fetched past the fault by which a runtime turns paging on, and on the slow timing
    # core a runtime may make one more ecall.
    extra = gem5.counters["traps.exceptions"] - spike.counters["traps.exceptions"]
    assert extra in {"timing": (0, 1), "minor": (0,), "o3": (-1, 0)}[core]
    assert gem5.instructions == pytest.approx(spike.instructions, rel=0.02)
    assert gem5.breakdown["detailed_core"] == pytest.approx(gem5.cycles, rel=0.02)
    assert sum(gem5.breakdown.values()) == gem5.cycles


# O3 keeps a store in its queue until the line has come, so it scrubs as fast as Spike's model only
# if that queue holds the stores of every miss in flight. And gem5's cache takes the next miss at
# once, where Rocket's is busy for some cycles more.
@pytest.mark.parametrize(
    "settings",
    [
        {"tee": "keystone"},
        {"tee": "coffer"},
        {"tee": "keystone", "platform": "rocket", "l1d.miss_cycles": 0, "l1d.write_back_cycles": 0},
        {"tee": "keystone", "platform": "boom", "core.store_queue": 48},
    ],
    ids=case_id,
)
def test_creation_and_destruction_take_about_as_long_as_on_spike(settings):
    spike, gem5 = on_both("micro/hello", settings)
    for phase in ("create", "destroy"):
        assert gem5.phases[phase] == pytest.approx(spike.phases[phase], rel=0.25), phase


def test_the_record_names_gem5_and_its_statistics():
    result = teesim.run("micro/hello", SMALL, backend="gem5", tee="none")
    assert result.provenance["versions"]["gem5"] == find_gem5().version
    assert "core.fence_cycles" in result.provenance["replaced"]
    assert "system.detailed.numCycles" in Path(result.provenance["gem5_stats"]).read_text()
    assert all(result.counters[name] for name in ("l1d.misses", "branch.mispredictions"))
    assert result.provenance["versions"]["gem5"] in cli("doctor").stdout


@pytest.mark.parametrize("flush", ["all", "page"])
def test_verdicts_are_cached_in_the_tlb_as_on_spike(flush):
    spike, gem5 = on_both("micro/random", THRASHING | {"lpmp.flush": flush})
    assert spike.counters["lpmp.faults"] > 50
    assert gem5.counters["lpmp.faults"] == pytest.approx(spike.counters["lpmp.faults"], rel=0.05)


@pytest.mark.parametrize(
    ("settings", "buffer"),
    [({"platform": "nanhu"}, 4096), ({}, 4096), ({}, 65536), ({"l2.size": "64KiB"}, 262144)],
)
def test_each_level_has_the_presets_latency(settings, buffer):
    spike, gem5 = on_both("micro/chase", settings | {"tee": "none", "args": f"{buffer} 3000"})
    expected = spike.metrics["read_cycles"]
    assert gem5.metrics["read_cycles"] == pytest.approx(expected, rel=0.02, abs=1.1)


def test_two_harts_share_memory_under_spmp():
    settings = {"tee": "dep-tee", "harts": 2, "comm.mechanism": "shared", "comm.size": "1KiB"}
    _, gem5 = on_both("comm/producer-consumer", settings | {"memory.chunk": "64KiB"})
    assert (gem5.status, gem5.exit_code) == ("ok", 0)


def test_a_users_mechanism_loads():
    spike, gem5 = on_both("micro/hello", {"tee": str(ROOT / "examples/permission-table")})
    assert gem5.status == "ok"
    assert gem5.counters["mechanism.storage_bits"] == spike.counters["mechanism.storage_bits"]


@pytest.mark.parametrize("part", ["l1d", "l2", "dtlb"])
def test_a_users_replacement_policy_chooses_the_victims(part):
    policy = str(ROOT / "teesim/workflows/templates/replacement.cc")
    settings = {"tee": "none", "args": "1 3000", "l2.size": "64KiB", f"{part}.replacement": policy}
    spike, gem5 = on_both("micro/random", settings)
    evictions = spike.counters["replacement.evictions"]
    assert gem5.counters["replacement.evictions"] == pytest.approx(evictions, rel=0.25)


def test_a_limit_ends_the_run():
    _, gem5 = on_both("rv8/primes", {"limit.instructions": "300k"})
    assert gem5.status == "limit"


def test_a_design_that_needs_the_h_extension_is_unsupported():
    result = teesim.run("micro/hello", {"core.hypervisor": True}, backend="gem5")
    assert result.status == "unsupported" and "H extension" in result.reason


def test_phases_that_were_not_timed_are_absent():
    settings = SMALL | {"tee": "none", "gem5.setup": "fast"}
    result = teesim.run("micro/hello", settings, backend="gem5")
    assert result.phases == {"run": result.cycles} and not result.owners
    assert "memory.zeroing_cycles" not in result.counters


def test_a_region_has_the_monitors_counters_and_can_end_the_run():
    region = {"roi.begin": "symbol:main", "roi.end": "symbol:exit", "roi.stop": True}
    spike, gem5 = on_both("micro/random", THRASHING | region)
    assert spike.counters["lpmp.faults"] > 50
    assert gem5.counters["lpmp.faults"] == pytest.approx(spike.counters["lpmp.faults"], rel=0.05)


def test_recordings_change_nothing_and_miss_nothing():
    settings = SMALL | THRASHING | {"backend": "gem5", "lpmp.flush": "all"}
    recorded = {"trace.profile": True, "trace.timeline": True, "trace.interval": "20us"}
    plain, traced = (teesim.run("micro/random", settings | more) for more in ({}, recorded))
    assert (traced.cycles, traced.counters) == (plain.cycles, plain.counters)
    assert sum(each.cycles for each in traced.profile) == traced.cycles
    assert sum(each.instructions for each in traced.profile) == pytest.approx(
        traced.instructions, rel=0.01
    )
    assert sum(each["cycles"] for each in traced.samples) == traced.cycles
    faults = [each for each in traced.timeline if each["name"].endswith("access fault")]
    assert len(faults) == traced.counters["lpmp.faults"] > 10


@pytest.mark.parametrize("core", CORES)
def test_firmware_reads_the_uart_and_prints_and_exits_through_htif(core, tmp_path):
    echo = """
        li a0, 0x10000000
    1:  lbu a1, 5(a0); andi a1, a1, 1; beqz a1, 1b
        lbu a1, (a0); li a2, 0x0101000000000000; or a1, a1, a2; sd a1, tohost, t1
    2:  ld a1, tohost; bnez a1, 2b
        exit 7
    """
    (typed := tmp_path / "typed").write_text("x")
    settings = {"stdin": typed, "backend": "gem5", "gem5.core": core}
    result = teesim.exec(assembled(tmp_path, echo), settings)
    assert (result.stdout, result.exit_code) == ("x", 7)
    assert result.breakdown["fast_core"] == 0 < result.cycles < 2000
