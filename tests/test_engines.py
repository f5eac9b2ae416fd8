"""The fast engine against the reference: the same state, cycles and counters."""

import random

import pytest
from random_streams import DATA, random_stream, wild_stream
from support import SCATTERED, TINY_RV8, assembled, musl_program

from teesim import spike
from teesim.api import job_for


def assert_engines_agree(settings, dumps=()):
    fast, reference = (
        spike.simulate(job_for(settings | {"engine": engine}), dumps)
        for engine in ("fast", "reference")
    )
    assert fast.report == reference.report
    assert (fast.console, fast.dumps) == (reference.console, reference.dumps)
    return fast.report


@pytest.mark.parametrize("workload", TINY_RV8)
def test_on_each_rv8_equivalent(workload):
    report = assert_engines_agree({"workload": workload, "args": TINY_RV8[workload][0]})
    assert report["exit_code"] == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"lpmp.flush": "all", "lpmp.split": False},
        {"dtlb.entries": 4, "lpmp.policy": "random"},
        {"pmp.cached_in_tlb": False, "runtime.port": "user"},
        {"runtime.pages": "4KiB", "memory.chunk": "64KiB", "l2tlb.verdicts": True},
    ],
)
def test_in_a_fault_storm_with_preemption(settings):
    storm = {"workload": "micro/random", "args": "10 1500", "enclaves": 2, "scheduler.tick": "50us"}
    report = assert_engines_agree(storm | SCATTERED | settings | {"scheduler.slice": 3})
    assert report["window"]["counters"]["traps.exceptions"] > 500


def test_on_floating_point_and_misaligned_accesses():
    programs = [musl_program("floating"), musl_program("straddle")]
    assert_engines_agree({"workload": programs, "enclaves": 2, "args": "x"} | SCATTERED)


@pytest.mark.parametrize("limit", [{"limit.instructions": 1_000_003}, {"limit.seconds": "1.7ms"}])
def test_where_a_limit_stops_them(limit):
    report = assert_engines_agree({"workload": "rv8/bigint", "args": "3000"} | limit)
    assert report["ending"] in limit


def small_machine(seed):
    """Tiny structures, so that evictions are constant."""
    rng = random.Random(seed)
    options = {
        "dtlb.entries": [1, 2, 3, 40],
        "itlb.entries": [1, 2],
        "l2tlb.entries": [0, 4],
        "l1d.size": ["2KiB", "32KiB"],
        "l1d.ways": [1, 2, 8],
        "l1i.size": ["1KiB", "32KiB"],
        "l1i.ways": [1, 4],
        "l2.size": ["8KiB"],
        "cache.line": [16, 64, 128],
        "core.width": [1, 2, 2, 3],
        "branch.counters": [16, 16384],
        "branch.targets": [2, 1024],
        "pmp.grain": [4, "4KiB"],
        "isa": ["rv64gc_zicclsm", "rv64gc", "rv64gc_zba_zbb_zbs_zicclsm"],
        **dict.fromkeys(["pmp.cached_in_tlb", "tlb.superpages", "l2tlb.verdicts"], (True, False)),
    }
    return {key: rng.choice(values) for key, values in options.items()}


@pytest.mark.parametrize("seed", range(24))
def test_on_a_random_instruction_stream(tmp_path, seed):
    firmware = assembled(tmp_path, random_stream(seed))
    settings = {"firmware": firmware, "limit.instructions": "5M"} | small_machine(seed)
    report = assert_engines_agree(settings, [DATA])
    assert report["ending"] == "asleep"
    assert report["whole"]["counters"]["traps.interrupts"] > 10


@pytest.mark.parametrize("seed", range(12))
def test_on_wild_firmware(tmp_path, seed):
    settings = {"firmware": assembled(tmp_path, wild_stream(seed)), "limit.instructions": "100k"}
    report = assert_engines_agree(settings | small_machine(seed), [range(0x80000000, 0x8000A000)])
    assert report["whole"]["counters"]["traps.exceptions"] > 10


def test_when_the_code_cache_overflows(tmp_path):
    many_blocks = "li a0, 2\n2:\n.rept 70000\nmul a1, a1, a0; j 1f; 1:\n.endr\n"
    again = "addi a0, a0, -1; beqz a0, 3f; jump 2b, t0\n3: wfi"
    report = assert_engines_agree({"firmware": assembled(tmp_path, many_blocks + again)})
    assert report["whole"]["instructions"] > 280_000
