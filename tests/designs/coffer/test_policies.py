"""The interface of an LPMP policy, the built-in policies, and their comparison."""

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.workflows.reproduce import select
from tests.support import GUESTS, musl_program

SMALL = {"memory.fragmentation": 1, "runtime.verify": False, "memory.pool": "256MiB"}
FLUSHED = {"lpmp.flush": "all"}
WAYWARD = SMALL | {"lpmp.policy": str(ROOT / GUESTS / "policies/wayward.c")}
PROMOTE, PREFETCH, IGNORE, DEMOTE, UNLINK, SHRINK = range(6)
USUAL, NONE, PAGE, ALL = range(4)


def random_access(settings, mib=16):
    result = teesim.run("micro/random", SMALL | settings, args=[mib, 2000])
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return result


def faults(settings, mib=16):
    return random_access(settings, mib).counters["lpmp.faults"]


def test_a_policy_that_knows_only_the_first_hooks_still_works():
    unnamed = {"lpmp.policy": str(ROOT / GUESTS / "policies/unnamed.c")}
    assert faults(FLUSHED | unnamed) == faults(FLUSHED) > 500


def test_hooks_are_told_the_truth_and_keep_their_state_apart():
    slices = {"enclaves": 2, "scheduler.tick": "1ms", "scheduler.slice": 1, "lpmp.split": False}
    counters = random_access(WAYWARD | FLUSHED | slices, 12).counters
    assert counters["wayward.untruths"] == 0
    assert counters["wayward.fetches"] == counters["lpmp.fetch_faults"] > 10
    assert 0 < counters["wayward.stores"] < counters["lpmp.faults"] / 2
    assert counters["wayward.entries"] == counters["wayward.exits"] == counters["scheduler.entries"]


def test_the_policys_fence_replaces_that_of_the_setting():
    assert faults(WAYWARD | FLUSHED | {"plugin.fence": PAGE}) < 20
    assert faults(WAYWARD | {"plugin.fence": ALL}) == pytest.approx(2000 * 3 / 8, rel=0.1)


def test_a_denial_that_is_left_in_the_tlb_costs_one_more_fault():
    counters = random_access(WAYWARD | {"plugin.fence": NONE}).counters
    assert counters["lpmp.faults"] == 2 * counters["lpmp.cached_denials"] > 0


def test_a_quota_limits_what_is_loaded():
    assert faults(WAYWARD | FLUSHED | {"plugin.most": 2}) == pytest.approx(2000 * 6 / 8, rel=0.1)


def test_loading_a_chunk_when_it_is_gained_saves_the_fault_of_zeroing_it():
    assert faults(WAYWARD | {"plugin.eager": 1}, 32) < 0.7 * faults(WAYWARD, 32)


def test_prefetching_the_next_page_halves_the_faults_of_a_cycle():
    settings = WAYWARD | FLUSHED | {"plugin.order": PREFETCH, "plugin.most": 2}
    counters = teesim.run(musl_program("cycle"), settings).counters
    assert counters["lpmp.faults"] == pytest.approx(6000 / 2, rel=0.01)


@pytest.mark.parametrize(
    ("order", "most", "fence", "flush"),
    [
        (IGNORE, 64, NONE, "page"),
        (DEMOTE, 1, NONE, "all"),
        (UNLINK, 64, 9, "page"),
        (PREFETCH, 0, NONE, "all"),
        (PROMOTE, 0, PAGE, "all"),
    ],
)
def test_whatever_the_hooks_do_an_instruction_across_four_chunks_retires(order, most, fence, flush):
    plugin = {"plugin.order": order, "plugin.most": most, "plugin.fence": fence}
    settings = WAYWARD | plugin | {"lpmp.flush": flush, "pmp.entries": 5}
    result = teesim.run(musl_program("straddle"), settings, args=["code too"])
    assert (result.status, result.stdout) == ("ok", "done\n"), result.reason
    assert result.counters["lpmp.repeated_faults"] > 0


def test_a_policy_that_spoils_a_region_is_blamed_and_not_the_program():
    result = teesim.run("micro/random", WAYWARD | {"plugin.order": SHRINK}, args=[16, 10])
    assert result.status == "error" and "policy changed the span" in result.reason


def test_lean_takes_the_same_faults_in_fewer_cycles_past_the_tlbs_reach():
    mru = random_access({"dtlb.entries": 16}, 56)
    lean = random_access({"dtlb.entries": 16, "lpmp.policy": "lean", "plugin.patience": 10}, 56)
    assert lean.counters["lpmp.faults"] == pytest.approx(mru.counters["lpmp.faults"], rel=0.01)
    assert lean.metrics["access_cycles"] < 0.9 * mru.metrics["access_cycles"]


def test_lean_loads_all_that_fits_where_the_tlb_keeps_nothing():
    lean = faults(FLUSHED | {"lpmp.policy": "lean", "plugin.patience": 100})
    assert lean == pytest.approx(faults(FLUSHED), rel=0.05)


def test_probation_keeps_the_code_that_mru_evicts():
    plain = FLUSHED | {"lpmp.split": False, "lpmp.addressing": "tor"}
    mru, probation = (random_access(plain | {"lpmp.policy": p}) for p in ("mru", "probation"))
    assert probation.counters["lpmp.fetch_faults"] < 5 < 500 < mru.counters["lpmp.fetch_faults"]
    assert probation.metrics["access_cycles"] < 0.85 * mru.metrics["access_cycles"]


def test_another_policy_joins_the_comparison_and_a_compared_one_holds_the_axis():
    def compared(policy):
        selection = select("compare/lpmp-policies", {"lpmp.policy": policy}, packages=False)
        (main,) = (each for each in selection.experiments if each.name == each.figure)
        return main.values_of("lpmp.policy")

    assert compared("fifo") == ["mru", "random", "lean", "probation", "fifo"]
    assert compared("lean") == ["lean"]


def test_the_comparison_is_drawn(tmp_path):
    tiny = {"workload": "micro/random", "args": "4 200", "memory.pool": "64MiB"}
    teesim.reproduce("compare/lpmp-policies", tmp_path, settings=tiny | {"lpmp.policy": "mru"})
    table = teesim.load(tmp_path)
    assert (table["lpmp.optimal_faults"] <= table["lpmp.faults"]).all()
    assert table["overhead"].notna().all() and table["lpmp.optimal_faults"].max() > 50
    assert (tmp_path / "compare-lpmp-policies.png").stat().st_size > 50_000
