"""The access trace, and the offline optimum that is computed from it."""

import itertools
import random
import subprocess
from collections import Counter, deque

import pytest

import teesim
from teesim.analysis.plots import policies
from teesim.build import tools
from teesim.common.sources import ROOT
from tests.support import assert_engines_agree, musl_program

UNTRACED = {"memory.fragmentation": 1, "runtime.verify": False, "memory.pool": "256MiB"}
TRACED = UNTRACED | {"trace.accesses": True}
FLUSHED = TRACED | {"lpmp.flush": "all"}


def random_access(mib, settings, accesses=2000):
    result = teesim.run("micro/random", settings, args=[mib, accesses])
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return result


def brute_force(trace, slots):
    """Tries every initial content, and every victim at every miss."""
    items = set(trace)
    costs = {frozenset(held): 0 for held in itertools.combinations(items, min(slots, len(items)))}
    for item in trace:
        after = {}
        for held, cost in costs.items():
            choices = [held] if item in held else [held - {victim} | {item} for victim in held]
            for choice in choices:
                after[choice] = min(after.get(choice, len(trace)), cost + (item not in held))
        costs = after
    return min(costs.values())


def test_the_optimum_equals_brute_force_on_seeded_traces(tmp_path):
    driver, chance, traces = tmp_path / "driver", random.Random(1), []
    command = [
        tools.host_compiler(),
        "-std=c++20",
        "-I.",
        "tests/designs/coffer/optimum_driver.cc",
        "-o",
        driver,
    ]
    subprocess.run(command, check=True, cwd=ROOT)
    for _ in range(150):
        drawn = chance.choices(range(chance.randint(1, 7)), k=chance.randint(1, 30))
        traces.append([sorted(set(drawn)).index(item) for item in drawn])
    lines = "\n".join(" ".join(map(str, trace)) for trace in traces)
    output = subprocess.run(driver, input=lines, text=True, capture_output=True, check=True).stdout
    for trace, line in zip(traces, output.splitlines(), strict=True):
        assert list(map(int, line.split())) == [brute_force(trace, n) for n in range(1, 6)], trace


def test_a_runs_optimum_is_that_of_its_trace_at_each_number_of_entries():
    result = random_access(12, FLUSHED | {"lpmp.addressing": "tor"}, 60)
    references = result.accesses[0].references()
    expected = {8: 2, 9: 3, 10: 3, 11: 4}  # regions beside the pinned one and the entry held back
    for entries, slots in expected.items():
        assert result.optimal_faults[entries] == brute_force(references, slots) > 0
    assert result.counters["lpmp.optimal_faults"] == result.optimal_faults[8]
    assert min(result.optimal_faults) == 7 and result.optimal_faults[64] == 0


def test_a_cycle_of_six_chunks_has_the_optimum_that_theory_gives():
    optimum = teesim.run(musl_program("cycle"), FLUSHED).optimal_faults
    for data_slots in range(1, 7):
        assert optimum[data_slots + 3] == pytest.approx(6000 * (6 - data_slots) / 5, abs=20)


@pytest.mark.parametrize(("flush", "mib"), [("all", 16), ("page", 32)])
def test_replaying_the_trace_predicts_the_faults_that_were_taken(flush, mib):
    settings = {"lpmp.flush": flush, "lpmp.split": False, "dtlb.entries": 8}
    result = random_access(mib, TRACED | settings)
    held, misses = deque(maxlen=6), 0
    for region in result.accesses[0].references():
        if region not in held:
            held.append(region)
            misses += 1
    assert 500 < misses == pytest.approx(result.counters["lpmp.faults"], rel=0.02)


@pytest.mark.parametrize("policy", ["mru", "random", "probation"])
@pytest.mark.parametrize(
    "settings",
    [
        {"lpmp.flush": "all"},
        {"lpmp.flush": "all", "lpmp.addressing": "tor", "pmp.entries": 12},
        {"lpmp.flush": "all", "memory.fragmentation": 0.7, "pmp.entries": 5},
        {"dtlb.entries": 4},
    ],
)
def test_no_demand_policy_beats_the_optimum(policy, settings):
    counters = random_access(16, TRACED | settings | {"lpmp.policy": policy}).counters
    assert 100 < counters["lpmp.optimal_faults"] <= counters["lpmp.faults"]


def test_with_one_slot_for_data_there_is_no_choice_and_the_optimum_is_met():
    counters = random_access(16, FLUSHED | {"lpmp.addressing": "tor"}).counters
    assert counters["lpmp.optimal_faults"] == pytest.approx(counters["lpmp.faults"], rel=0.005)


def test_a_tlb_filters_the_trace_only_if_it_keeps_verdicts_and_is_not_emptied():
    filtered, flushed, uncached = (
        random_access(16, TRACED | settings).accesses[0]
        for settings in ({}, {"lpmp.flush": "all"}, {"pmp.cached_in_tlb": False})
    )
    assert filtered.length < 50 < 3000 < flushed.length
    assert flushed == uncached


def test_adjacent_chunks_are_one_region():
    (trace,) = random_access(16, FLUSHED | {"memory.fragmentation": 0}).accesses
    assert ([size for _, size in trace.regions], trace.references()) == ([18 << 20], (0,))


def test_recording_changes_nothing_else():
    plain, traced = (random_access(16, each | {"lpmp.flush": "all"}) for each in (UNTRACED, TRACED))
    del traced.counters["lpmp.optimal_faults"]
    assert (plain.cycles, plain.counters) == (traced.cycles, traced.counters)
    assert (plain.accesses, plain.optimal_faults) == ([], {})
    assert teesim.Result.model_validate_json(traced.model_dump_json()) == traced


@pytest.mark.parametrize(
    "settings",
    [
        {"lpmp.flush": "all", "enclaves": 2, "scheduler.tick": "100us", "scheduler.slice": 1},
        {"dtlb.entries": 4, "itlb.entries": 2, "l2tlb.verdicts": True},
        {"dtlb.entries": 4, "itlb.verdicts": False},
    ],
)
def test_both_engines_record_the_same(settings):
    small = {"memory.chunk": "8KiB", "runtime.pages": "4KiB", "memory.pool": "16MiB"}
    point = TRACED | small | settings | {"workload": "rv8/qsort", "args": "8000"}
    assert all(trace.length > 50 for trace in assert_engines_agree(point).accesses)


def test_a_trace_that_is_cut_short_says_so_and_gives_no_optimum():
    result = random_access(16, FLUSHED | {"trace.most_accesses": 100})
    (trace,) = result.accesses
    assert 90 < trace.length <= 100 and "trace.most_accesses" in trace.stopped
    assert not result.optimal_faults and "lpmp.optimal_faults" not in result.counters


def test_threads_on_several_harts_give_no_optimum():
    result = teesim.run(musl_program("parallel"), FLUSHED, harts=2, args=[2, 20000])
    assert "several harts" in result.accesses[0].stopped and not result.optimal_faults


def test_a_design_without_lpmp_records_nothing():
    assert random_access(2, TRACED | {"tee": "none"}).accesses == []


def test_a_sweep_has_the_optimum_in_its_table_and_its_figure(tmp_path):
    point = FLUSHED | {"workload": "micro/random", "args": "12 500"}
    table = teesim.sweep({"set": point, "axes": {"pmp.entries": [5, 7]}}, tmp_path, jobs=1)
    assert list(table["lpmp.optimal_faults"]) == [table[f"optimal_faults.{n}"][0] for n in (5, 7)]
    faults = policies.sweep_figure(table, "", "").axes[0]
    drawn = {line.get_label(): list(line.get_ydata()) for line in faults.get_lines()}
    assert drawn["as run"] == list(table["lpmp.faults"])
    assert drawn["offline optimum"] == [table[f"optimal_faults.{n}"][0] for n in (5, 6, 7)]


def test_under_tor_the_help_that_a_stuck_instruction_gets_can_beat_the_optimum():
    """It is given NAPOT entries, so more regions fit than the optimum is allowed."""
    plain = {"lpmp.addressing": "tor", "lpmp.split": False, "lpmp.policy": "random"}
    small = {"memory.chunk": "64KiB", "runtime.pages": "4KiB", "memory.pool": "16MiB"}
    counters = teesim.run("rv8/aes", FLUSHED | plain | small, args=[64]).counters
    assert counters["lpmp.repeated_faults"] > 0
    assert counters["lpmp.faults"] < counters["lpmp.optimal_faults"]


@pytest.mark.needs("mmdebstrap")
def test_vm_swap_reaches_all_of_its_buffer():
    work = {"param.buffer": "16MiB", "param.operations": 2, "pmp.enforce": False}
    (trace,) = teesim.run("stress-ng/vm-swap", FLUSHED | work).accesses
    while_swapping = Counter(trace.references()[-1_500_000:-500_000])
    assert sum(count > 15_000 for count in while_swapping.values()) >= 1 + 8  # code, and the chunks
