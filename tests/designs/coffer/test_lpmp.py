"""LPMP's physics, and its promise to make progress."""

import pytest

import teesim
from tests.support import SCATTERED, musl_program

ACCESSES = 20_000


def random_access(mib, settings=None):
    result = teesim.run("micro/random", SCATTERED | (settings or {}), args=[mib, ACCESSES])
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return result


def faults(mib, settings=None):
    return random_access(mib, settings).counters["lpmp.faults"]


def test_a_full_flush_faults_on_almost_every_access():
    assert 0.9 * ACCESSES < faults(48, {"lpmp.flush": "all"}) < 1.01 * ACCESSES


def test_a_page_flush_faults_only_for_each_new_mapping_of_a_chunk():
    """The runtime reaches a chunk through a window of its own before the program does."""
    assert 24 <= faults(48, {"lpmp.flush": "page"}) <= 3 * 24


def test_past_the_tlbs_reach_it_faults_again():
    miss_rate = 1 - 40 / 256
    assert faults(512, {"lpmp.flush": "page"}) == pytest.approx(miss_rate * ACCESSES, rel=0.05)


def test_a_larger_tlb_extends_the_reach():
    assert faults(128, {"dtlb.entries": 80}) < 3 * 64 < ACCESSES / 4 < faults(128)


def test_without_cached_verdicts_a_page_flush_gains_nothing():
    page, whole = (
        faults(48, {"pmp.cached_in_tlb": False, "lpmp.flush": f}) for f in ("page", "all")
    )
    assert page == whole > 0.9 * ACCESSES


@pytest.mark.parametrize(("addressing", "data_regions"), [("auto", 5), ("tor", 1)])
def test_the_hit_rate_is_the_share_of_chunks_that_fit(addressing, data_regions):
    seen = faults(16, {"lpmp.flush": "all", "lpmp.addressing": addressing})
    assert seen == pytest.approx((1 - data_regions / 8) * ACCESSES, rel=0.05)


def test_adjacent_chunks_merge_and_never_fault():
    assert faults(48, {"memory.fragmentation": 0, "lpmp.flush": "all"}) == 0


def test_faults_grow_with_fragmentation():
    counts = [faults(48, {"lpmp.flush": "all", "memory.fragmentation": f}) for f in (0.1, 0.5, 1)]
    assert counts == sorted(set(counts))


def test_without_enforcement_nothing_faults():
    assert faults(48, {"lpmp.flush": "all", "pmp.enforce": False}) == 0


def test_the_split_keeps_code_loaded():
    split, plain = (
        random_access(48, {"lpmp.flush": "all", "lpmp.split": on}).counters["lpmp.fetch_faults"]
        for on in (True, False)
    )
    assert split < 5 and plain > ACCESSES / 3


def test_a_miss_costs_the_handlers_own_instructions_and_its_traps():
    quiet, storm, costly = (
        random_access(48, {"lpmp.flush": "all"} | more)
        for more in ({"pmp.enforce": False}, {}, {"trap.extra_cycles": 1000})
    )
    count = storm.counters["lpmp.faults"]
    assert 100 < (storm.instructions - quiet.instructions) / count < 1000
    assert (costly.phases["run"] - storm.phases["run"]) / count == pytest.approx(1000, rel=0.01)


def test_policies_differ_where_theory_says():
    """Six chunks in turn through five entries. Hits never reorder the paper's list, so it is FIFO.

    The list starts in address order, so FIFO always evicts the chunk just used: one fault in five.
    """
    cyclic = SCATTERED | {"lpmp.addressing": "auto", "lpmp.flush": "all"}
    mru, fifo, chance = (
        teesim.run(musl_program("cycle"), cyclic | {"lpmp.policy": name}).counters["lpmp.faults"]
        for name in ("mru", "fifo", "random")
    )
    assert mru == fifo == pytest.approx(6000 / 5, rel=0.01)
    assert chance == pytest.approx(6000 / 3, rel=0.1)


@pytest.mark.parametrize("policy", ["mru", "fifo", "random"])
@pytest.mark.parametrize("split", [True, False])
@pytest.mark.parametrize("flush", ["all", "page"])
def test_an_instruction_across_four_chunks_retires(policy, split, flush):
    settings = {"lpmp.policy": policy, "lpmp.split": split, "lpmp.flush": flush, "pmp.entries": 5}
    result = teesim.run(musl_program("straddle"), SCATTERED | settings, args=["code too"])
    assert (result.status, result.stdout) == ("ok", "done\n")
    assert flush == "page" or result.counters["lpmp.repeated_faults"] > 0


@pytest.mark.parametrize(("entries", "args"), [(4, ["code too"]), (3, [])])
def test_too_few_entries_for_an_instruction_is_unsupported(entries, args):
    settings = SCATTERED | {"pmp.entries": entries, "lpmp.flush": "all"}
    result = teesim.run(musl_program("straddle"), settings, args=args)
    assert result.status == "unsupported"
    assert f"needs {entries + 1} PMP entries, and pmp.entries={entries}" in result.reason


def test_three_entries_are_enough_for_ordinary_programs():
    assert faults(8, {"pmp.entries": 3, "lpmp.flush": "all"}) > ACCESSES / 2


def test_when_no_chunk_lies_apart_an_adjacent_one_is_taken_and_counted():
    counters = random_access(48, {"memory.pool": "56MiB"}).counters
    assert counters["memory.chunks"] == 26
    assert 26 - 14 <= counters["memory.adjacent_fallbacks"] <= 26 - 10
    assert random_access(48).counters["memory.adjacent_fallbacks"] == 0
