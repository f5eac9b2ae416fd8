"""Counters and phases hold what they say: of a region, of several harts, and of one-off work."""

import pytest

import teesim
from tests.support import SCATTERED, final_a0, first, musl_program

SMALL = {"runtime.verify": False, "memory.pool": "256MiB"}
PROBE = SMALL | SCATTERED | {"args": "10 1500"}
COUNTING = """#include "models/plugin.h"
using namespace teesim;
COUNTER(uses, "mine.uses");
struct Counting : ReplacementPolicy {
    explicit Counting(const Shape &) {}
    void fill(Use) override { ++uses; }
    void hit(Use) override { ++uses; }
    unsigned victim(unsigned) override { return 0; }
};
REPLACEMENT_POLICY(Counting);
"""


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "counting.cc"
    path.write_text(COUNTING)
    return path


@pytest.mark.parametrize(("part", "each_round"), [("l1d", 3), ("l1i", 5)])
def test_a_replacement_policy_hears_every_hit(tmp_path, counting, part, each_round):
    def uses(rounds):
        code = f"""li a1, 0x81000000; li a2, {rounds}
                   1: ld t0, (a1); ld t0, 8(a1); sd t0, (a1); addi a2, a2, -1; bnez a2, 1b"""
        return final_a0(tmp_path, code, {f"{part}.replacement": counting}).counters["mine.uses"]

    assert uses(1500) - uses(500) == 1000 * each_round


@pytest.mark.parametrize("platform", first(1, ["boom", "cva6", "unmatched"]))
def test_both_engines_tell_a_tlb_policy_of_the_same_hits(counting, platform):
    settings = SMALL | {"tee": "none", "platform": platform, "dtlb.replacement": counting}
    fast, reference = (
        teesim.run(musl_program("misaligned"), settings, engine=engine).counters
        for engine in ("fast", "reference")
    )
    assert fast == reference and fast["mine.uses"] > 100 * fast["dtlb.misses"]


def test_a_policys_counter_loses_nothing_on_two_harts(tmp_path):
    (tmp_path / "mine.c").write_text(
        """#include "monitor/core/plugin.h"
#include "monitor/designs/coffer/policy.h"
COUNTER(steps, "mine.steps");
static void on_miss(struct miss miss) {
    move_to_front(miss.list, miss.region);
    for (u64 step = 0; step < 100; step++)
        steps.value += *(volatile const u64 *)&miss.address != step;
}
const struct policy policy = {.miss = on_miss};"""
    )
    settings = {"lpmp.policy": tmp_path / "mine.c", "interleave.cycles": 20, "lpmp.flush": "all"}
    counters = teesim.run("micro/random", PROBE | settings, harts=2, enclaves=2).counters
    assert counters["mine.steps"] == 100 * counters["lpmp.faults"] > 10_000


def test_the_monitors_counters_follow_the_region_of_interest():
    whole, before, after = (
        teesim.run("micro/random", PROBE | region).counters
        for region in ({}, {"roi.end": "symbol:main"}, {"roi.begin": "symbol:main"})
    )
    for name in ("lpmp.faults", "memory.chunks"):
        assert before[name] + after[name] == whole[name] and after[name]
    assert before["memory.chunks"] > 0
    assert (before["enclaves.completed"], after["enclaves.completed"]) == (0, 1)
    assert before["enclaves.peak_live"] == after["enclaves.peak_live"] == 1


@pytest.mark.parametrize("more", [{}, {"scheduler.slice": 1, "scheduler.tick": "100us"}])
def test_checking_a_module_is_part_of_creation(more):
    checked, unchecked = (
        teesim.run("micro/hello", more | {"runtime.verify": verify}, enclaves=2)
        for verify in (True, False)
    )
    added = checked.cycles - unchecked.cycles
    assert checked.phases["create"] - unchecked.phases["create"] > 0.97 * added > 4_000_000
    assert sum(checked.phases.values()) == checked.cycles


def test_so_it_is_in_a_region_of_interest():
    result = teesim.run("micro/hello", {"roi.begin": "symbol:main", "roi.end": "symbol:exit"})
    assert result.phases["create"] > 20 * result.phases["run"] > 0


def test_a_region_whose_bounds_meet_holds_none_of_the_monitors_counts():
    bounds = {"roi.begin": "mark", "roi.end": "symbol:after_mark"}
    whole, empty = (teesim.run(musl_program("empty_region"), SMALL | each) for each in ({}, bounds))
    assert (empty.status, empty.cycles) == ("ok", 0)
    assert empty.counters["memory.chunks"] == 0 < whole.counters["memory.chunks"]


def test_zeroing_and_scrubbing_are_counted_apart():
    none, small, large = (
        teesim.run("micro/hello", SMALL | {"tee": tee, "memory.region": region})
        for tee, region in [("none", "8MiB"), ("keystone", "8MiB"), ("keystone", "16MiB")]
    )
    assert none.counters["memory.scrubbing_cycles"] == 0 < none.counters["memory.zeroing_cycles"]
    scrubbing = [each.counters["memory.scrubbing_cycles"] for each in (small, large)]
    assert scrubbing[1] == pytest.approx(2 * scrubbing[0], rel=0.1)
    assert scrubbing[1] == pytest.approx(large.phases["destroy"], rel=0.01)


def test_random_replacement_follows_the_seed(tmp_path):
    code = """li a3, 3; 2: li a1, 0x81000000; li a2, 1024
              1: ld t0, (a1); addi a1, a1, 64; addi a2, a2, -1; bnez a2, 1b
              addi a3, a3, -1; bnez a3, 2b"""
    misses = [
        final_a0(tmp_path, code, {"l1d.replacement": "random"}, seed=seed).counters["l1d.misses"]
        for seed in (1, 2, 3, 1)
    ]
    assert misses[0] == misses[3] and len(set(misses)) == 3


def test_a_spin_that_the_timer_will_end_is_no_hang(tmp_path):
    code = """lla t0, 1f; csrw mtvec, t0; li t0, 0x2004000; li t1, 20000; sd t1, (t0)
              li t0, 0x80; csrw mie, t0; {}; j .; .balign 4; 1: li a0, 0"""
    waiting, masked = (
        final_a0(tmp_path, code.format(enable), {"limit.stuck": "2ms"})
        for enable in ("csrsi mstatus, 8", "nop")
    )
    assert (waiting.status, masked.status) == ("ok", "limit")
