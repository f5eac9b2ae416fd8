"""The fast engine against the reference: the same state, cycles and counters."""

import random

import pytest

from teesim.common.sources import ROOT
from teesim.settings.presets import load_platform
from tests.support import (
    PLATFORMS,
    SCATTERED,
    TINY_RV8,
    assembled,
    assert_engines_agree,
    first,
    musl_program,
)
from tests.support.floating_streams import floating_stream
from tests.support.random_streams import DATA, random_stream, wild_stream

# Checking signatures takes the reference engine seconds.
UNVERIFIED = {"runtime.verify": False}


@pytest.mark.parametrize("workload", first(4, TINY_RV8))
def test_on_each_rv8_equivalent(workload):
    assert_engines_agree({"workload": workload, "args": TINY_RV8[workload][0]} | UNVERIFIED)


@pytest.mark.parametrize(
    "settings",
    first(
        2,
        [
            {"lpmp.flush": "all", "lpmp.split": False},
            {"dtlb.entries": 4, "lpmp.policy": "random"},
            {"pmp.cached_in_tlb": False, "runtime.port": "user"},
            {"runtime.pages": "4KiB", "memory.chunk": "64KiB", "l2tlb.verdicts": True},
        ],
    ),
)
def test_in_a_fault_storm_with_preemption(settings):
    storm = {"workload": "micro/random", "args": "10 1500", "enclaves": 2, "scheduler.tick": "50us"}
    report = assert_engines_agree(
        storm | SCATTERED | UNVERIFIED | settings | {"scheduler.slice": 3}
    )
    assert report.window.counters["traps.exceptions"] > 500


@pytest.mark.parametrize("platform", first(2, PLATFORMS))
def test_on_each_platform_with_three_harts(platform):
    programs = {"workload": ["rv8/miniz", "rv8/qsort", "rv8/aes"], "args": "2", "enclaves": 4}
    small = {"runtime.pages": "4KiB", "memory.chunk": "64KiB", "memory.pool": "64MiB"}
    tick = 120_000 / load_platform(platform).values["core.frequency"]
    sharing = {"harts": 3, "scheduler.tick": tick, "scheduler.slice": 1} | UNVERIFIED
    # With TOR alone, the platforms whose TLBs keep few verdicts would thrash for a minute.
    scattered = {"memory.fragmentation": 1, "pmp.entries": 8, "platform": platform}
    report = assert_engines_agree(programs | small | sharing | scattered)
    assert report.window.counters["coherence.misses"] > 0


def test_on_floating_point_and_misaligned_accesses():
    programs = [musl_program("floating"), musl_program("straddle")]
    assert_engines_agree(
        {"workload": programs, "enclaves": 2, "args": "x"} | SCATTERED | UNVERIFIED
    )


@pytest.mark.parametrize("limit", [{"limit.instructions": 1_000_003}, {"limit.seconds": "1.7ms"}])
def test_where_a_limit_stops_them(limit):
    (key,) = limit
    assert_engines_agree({"workload": "rv8/bigint", "args": "3000"} | limit, ending=key)


ROCKETS_MECHANISMS = {
    **dict.fromkeys(["core.serialises", "core.write_hazards", "tlb.special_entry"], (True, False)),
    **dict.fromkeys(["core.replay_cycles", "l1d.write_back_cycles", "dtlb.miss_cycles"], (0, 5)),
    **dict.fromkeys(["itlb.replacement", "dtlb.replacement"], ("plru", "tree")),
    "core.csr_read_cycles": [1, 3],
    "core.multiply_bits": [0, 8],
    "fetch.bytes": [0, 4, 8],
    "fetch.split_cycles": [0, 1],
    "fetch.wrong_paths": [True, False],
    "branch.counter_bits": [1, 2],
    "branch.hash_bits": [0, 3],
    "branch.associative_targets": [0, 0, 3, 28],
    "branch.history_bits": [0, 3, 8],
    "branch.return_stack": [1, 2, 6],
}

OUT_OF_ORDER_MECHANISMS = {
    **dict.fromkeys(["core.load_queue", "core.store_queue"], (2, 24, 24)),
    **dict.fromkeys(["core.issue_queue", "core.spare_registers"], (0, 3, 24)),
    **dict.fromkeys(["core.window_cycles", "core.fetch_width", "core.fetch_queue"], (0, 5)),
    **dict.fromkeys(["branch.tagged_counters", "branch.tagged_targets"], (0, 1, 64)),
    **dict.fromkeys(["core.integer_units", "core.memory_units", "walker.requests"], (1, 3)),
    "core.memory_order": ["known", "replays", "store-sets"],
}


def small_machine(seed):
    """Tiny structures, so that evictions are constant."""
    rng = random.Random(seed)
    options = {
        "core.window": [0, 0, 4, 96],
        "core.store_to_load_cycles": [1, 3],
        "l1d.store_buffer": [0, 1, 4],
        "l1d.requests": [1, 4],
        "l3.size": [0, "24KiB"],
        "dram.bandwidth": [0, "500MB/s"],
        "walker.cache_entries": [0, 1, 8],
        **dict.fromkeys(["l1i.prefetch_lines", "l1d.prefetch_lines"], (0, 3)),
        **dict.fromkeys(["l1i.replacement", "l1d.replacement"], ("plru", "fifo", "random")),
        **dict.fromkeys(
            ["l1d.write_through", "l1d.write_streaming", "tlb.failures"], (True, False)
        ),
        **dict.fromkeys(
            ["itlb.verdicts", "tlb.superpage_verdicts", "l1d.blocking_loads"], (True, False)
        ),
        "l2tlb.entries": [0, 4],
        "l1d.size": ["2KiB", "32KiB"],
        "l1d.ways": [1, 2, 8],
        "l1i.size": ["1KiB", "32KiB"],
        "l1i.ways": [1, 4],
        "l2.size": [0, "8KiB"],
        "cache.line": [16, 64, 128],
        "core.width": [1, 2, 2, 3],
        "branch.counters": [16, 16384],
        "branch.targets": [2, 1024],
        "pmp.grain": [4, "4KiB"],
        "isa": ["rv64gc_zicclsm", "rv64gc", "rv64gc_zba_zbb_zbs_zicclsm"],
        **dict.fromkeys(["pmp.cached_in_tlb", "tlb.superpages", "l2tlb.verdicts"], (True, False)),
    }
    chosen = {key: rng.choice(values) for key, values in options.items()}
    sector = chosen["tlb.sector_pages"] = rng.choice([1, 1, 2, 4])
    for tlb, tags in (("itlb", [1, 2]), ("dtlb", [1, 2, 3, 40])):
        apart = chosen[f"{tlb}.superpage_entries"] = rng.choice([0, 0, 1, 2])
        chosen[f"{tlb}.entries"] = apart + sector * rng.choice(tags)
    chosen |= {key: rng.choice(values) for key, values in ROCKETS_MECHANISMS.items()}
    chosen |= {"core.scoreboard": rng.random() < 0.5, "l1d.write_requests": rng.choice([0, 1, 4])}
    chosen |= {key: rng.choice(values) for key, values in OUT_OF_ORDER_MECHANISMS.items()}
    return chosen


@pytest.mark.parametrize("seed", first(8, range(32)))
def test_on_a_random_instruction_stream(tmp_path, seed):
    firmware = assembled(tmp_path, random_stream(seed))
    settings = {"firmware": firmware, "limit.instructions": "5M"} | small_machine(seed)
    report = assert_engines_agree(settings, [DATA], "asleep")
    assert report.whole.counters["traps.interrupts"] > 10


@pytest.mark.parametrize("seed", first(2, range(16)))
def test_on_every_floating_point_instruction(tmp_path, seed):
    isa = "rv64gc_zfa_zfh" if seed % 2 else "rv64gc"
    settings = {"firmware": assembled(tmp_path, floating_stream(seed)), "isa": isa}
    assert_engines_agree(settings, ending="asleep", least_instructions=1_000_000)


def test_a_plug_ins_arithmetic_raises_no_flag_of_the_guests(tmp_path):
    template = (ROOT / "teesim/workflows/templates/replacement.cc").read_text()
    inexact = "++evictions; static volatile double third = 1; third = third / 3;"
    (plugin := tmp_path / "policy.cc").write_text(template.replace("++evictions;", inexact))
    exact_sums = """
        li t0, 0x6000; csrs mstatus, t0; li t0, 1; fcvt.d.l f1, t0; li a0, 0x80400000; li a1, 2000
    1:  fadd.d f2, f2, f1; fsd f2, (a0); addi a0, a0, 64; addi a1, a1, -1; bnez a1, 1b
        frflags a0; bnez a0, 2f; exit 0
    2:  exit 1
    """
    settings = {"firmware": assembled(tmp_path, exact_sums), "l1d.replacement": plugin}
    report = assert_engines_agree(settings)
    assert report.whole.counters["replacement.evictions"] > 1000


# Stream 7 soon ends in a loop of traps.
@pytest.mark.parametrize("seed", first(6, [*range(7), *range(8, 12)]))
def test_on_wild_firmware(tmp_path, seed):
    settings = {"firmware": assembled(tmp_path, wild_stream(seed)), "limit.instructions": "100k"}
    report = assert_engines_agree(
        settings | small_machine(seed), [range(0x80000000, 0x8000A000)], "limit.instructions"
    )
    assert report.whole.counters["traps.exceptions"] > 10


def test_when_the_code_cache_overflows(tmp_path):
    many_blocks = "li a0, 2\n2:\n.rept 70000\nmul a1, a1, a0; j 1f; 1:\n.endr\n"
    again = "addi a0, a0, -1; beqz a0, 3f; jump 2b, t0\n3: wfi"
    firmware = assembled(tmp_path, many_blocks + again)
    assert_engines_agree({"firmware": firmware}, ending="asleep", least_instructions=280_000)


@pytest.mark.parametrize(
    "code", [".4byte 0", "exit 0", "li t0, 999; 1: addi t0, t0, -1; bnez t0, 1b; exit 1"]
)
def test_the_comparison_fails_when_both_crash_or_do_nothing_or_exit_badly(tmp_path, code):
    with pytest.raises(AssertionError):
        assert_engines_agree({"firmware": assembled(tmp_path, code)})


def test_the_comparison_fails_when_the_program_crashes_on_both():
    with pytest.raises(AssertionError):
        assert_engines_agree({"workload": musl_program("misbehave"), "args": "null"} | UNVERIFIED)
