"""The memory system and the out-of-order core, against what their settings imply."""

import pytest

import teesim
from tests.support import PLATFORMS, TINY_RV8, cycles_each, final_a0

DATA = 0x81000000
# At 1 GHz a nanosecond is a cycle. A miss costs 100, and nothing else is in the way.
PLAIN = {"core.frequency": "1GHz", "l2.size": 0, "dram.latency": "100ns", "dram.bandwidth": 0}
PLAIN |= {"fetch.bytes": 0, "l1d.write_back_cycles": 0}
OUT_OF_ORDER = PLAIN | {
    "core.window": 64,
    "core.width": 4,
    "core.integer_units": 4,
    "core.load_queue": 32,
    "l1d.requests": 32,
}
NARROW = {"core.width": 2, "branch.targets": 1024}
WIDE_FETCH = NARROW | {"core.fetch_width": 4, "core.fetch_queue": 8}
TAGE = {"branch.tagged_counters": 1024, "branch.history_bits": 64}


def each_round(folder, body, settings, rounds=2000):
    """The cycles of `body`, with a1 moving on a line each round and a5 staying put."""
    code = f"""li a1, {DATA}; li a2, {rounds}; li a3, 1; addi a5, a1, -64; csrr a4, mcycle
               1: {body}; addi a1, a1, 64; addi a2, a2, -1; bnez a2, 1b
               csrr a0, mcycle; sub a0, a0, a4"""
    return final_a0(folder, code, settings).exit_code / rounds


def repeat(count, text):
    return f".rept {count}; {text}; .endr"


def test_each_cache_level_adds_its_latency():
    levels = {"l2.size": "128KiB", "l2.replacement": "plru", "l3.size": "768KiB", "l3.cycles": 30}
    seen = cycles_each(levels)
    assert seen["l2"] - seen["l1"] == pytest.approx(24 + 30, abs=1)  # that buffer now fits the L3
    assert seen["dram"] - seen["l1"] == pytest.approx(24 + 30 + 141 * 1.2, abs=1)
    seen = cycles_each({"l2.replacement": "plru"})
    assert seen["l2"] - seen["l1"] == pytest.approx(24, abs=1)


@pytest.mark.parametrize(("policy", "least", "most"), [("fifo", 1, 1), ("random", 0.7, 0.9)])
def test_a_loop_over_twice_the_cache_always_misses_unless_replacement_is_random(
    tmp_path, policy, least, most
):
    code = f"""li a2, 20480; li a3, {DATA}
               1: slli t0, a2, 54; srli t0, t0, 48; add t0, t0, a3; ld t0, (t0)
               addi a2, a2, -1; bnez a2, 1b; li a0, 0"""
    misses = final_a0(tmp_path, code, {"l1d.replacement": policy}).counters["l1d.misses"]
    assert least <= (misses - 1) / 20480 <= most


def test_a_prefetcher_hides_latency_until_bandwidth_is_the_limit(tmp_path):
    load, ahead = "ld t0, (a1)", {"l1d.prefetch_lines": 16}
    assert each_round(tmp_path, load, PLAIN) == pytest.approx(103, abs=1)
    assert each_round(tmp_path, load, PLAIN | ahead) < 16
    narrow = PLAIN | ahead | {"dram.bandwidth": "1.6GB/s"}
    assert each_round(tmp_path, load, narrow) == pytest.approx(64 / 1.6, rel=0.15)


def test_a_prefetcher_does_nothing_for_irregular_misses(tmp_path):
    body = "mul t0, a2, a2; slli t0, t0, 6; add t0, t0, a1; ld t0, (t0)"
    plain = each_round(tmp_path, body, PLAIN)
    assert each_round(tmp_path, body, PLAIN | {"l1d.prefetch_lines": 8}) == plain > 100


@pytest.mark.parametrize(
    ("body", "misses_waited_for"),
    [
        ("ld t0, (a1); ld t1, (a6)", 1),
        ("ld t0, (a1); add a6, a6, t0; ld t1, (a6)", 2),
        ("ld t0, (a1); ld t1, 8(a1); add a6, a6, t1; ld t1, (a6)", 2),
        (f"ld t0, (a1); {repeat(95, 'add t1, t1, a3')}", 1),
    ],
)
def test_an_in_order_core_may_go_on_until_it_needs_the_value(tmp_path, body, misses_waited_for):
    passing = PLAIN | {"l1d.blocking_loads": False, "l1d.requests": 4}
    cycles = each_round(tmp_path, f"li a6, 1 << 24; add a6, a6, a1; {body}", passing)
    assert cycles == pytest.approx(100 * misses_waited_for, abs=12)


def test_a_store_buffer_hides_a_miss_behind_other_work(tmp_path):
    body = f"sd a3, (a1); {repeat(150, 'add t0, t0, a3')}"
    assert each_round(tmp_path, body, PLAIN) == pytest.approx(251, abs=2)
    assert each_round(tmp_path, body, PLAIN | {"l1d.store_buffer": 1}) == pytest.approx(151, abs=2)
    fenced = each_round(tmp_path, "sd a3, (a1); fence", PLAIN | {"l1d.store_buffer": 8})
    assert fenced > 100


def test_write_backs_take_bandwidth_and_streaming_spares_the_reads(tmp_path):
    deep = PLAIN | {"l1d.store_buffer": 16, "l1d.requests": 16, "dram.bandwidth": "3.2GB/s"}
    for more, cycles in (({}, 40), ({"l1d.write_streaming": True}, 20)):
        assert each_round(tmp_path, "sd a3, (a1)", deep | more, 40000) == pytest.approx(
            cycles, abs=1
        )
    slow_writes = deep | {"dram.write_penalty": "30ns"}
    assert each_round(tmp_path, "sd a3, (a1)", slow_writes, 40000) == pytest.approx(70, abs=1)


def test_written_through_stores_reach_memory_even_when_they_hit(tmp_path):
    code = f"""li a1, {DATA}; ld t0, (a1); ld t0, 64(a1); li a2, 1000
               1: sd a2, (a1); sd a2, 64(a1); addi a2, a2, -1; bnez a2, 1b; li a0, 0"""
    back = final_a0(tmp_path, code, PLAIN)
    through = final_a0(tmp_path, code, PLAIN | {"l1d.write_through": True, "l1d.store_buffer": 4})
    assert (back.counters["dram.writes"], through.counters["dram.writes"]) == (0, 2001)
    assert through.cycles == pytest.approx(2000 * 100 / 4, rel=0.02)


def test_harts_share_drams_bandwidth(tmp_path):
    code = f"""slli a1, a0, 22; li t0, {DATA}; add a1, a1, t0; li a2, 5000
               1: ld t0, (a1); addi a1, a1, 64; addi a2, a2, -1; bnez a2, 1b; li a0, 0"""
    narrow = PLAIN | {"dram.bandwidth": "1.6GB/s"}
    for harts, cycles_a_line in ((1, 103), (8, 40)):
        result = final_a0(tmp_path, code, narrow, harts=harts)
        assert result.cycles / result.counters["dram.reads"] == pytest.approx(cycles_a_line, abs=1)


def test_a_load_waits_for_the_store_before_it_to_the_same_place(tmp_path):
    slow = {"core.store_to_load_cycles": 5}
    same, other = (
        each_round(tmp_path, f"sd a3, (a5); ld t0, {offset}(a5)", slow) for offset in (0, 8)
    )
    assert same - other == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "body", "cycles"),
    [
        ({}, repeat(61, "add t0, a3, a3"), 64 / 4),
        ({"core.integer_units": 2}, repeat(61, "add t0, a3, a3"), 64 / 2),
        ({}, repeat(20, "add t0, t0, a3"), 20),
        ({}, repeat(20, "mul t0, t0, a3"), 60),
        ({}, repeat(20, "mul t0, a3, a3"), 20),
        ({}, repeat(4, "divu t0, a3, a3"), 24),
        # A chain through memory: a load that hits, and the add.
        ({}, repeat(10, "ld t0, (a5); add t0, t0, a3; sd t0, (a5)"), 40),
        # Misses overlap as far as the window, the load queue or the cache allows.
        ({}, "ld t0, (a1)", 104 / 16),
        ({"core.window": 16}, "ld t0, (a1)", 104 / 4),
        ({"core.load_queue": 2}, "ld t0, (a1)", 103 / 2),
        ({"l1d.requests": 4}, "ld t0, (a1)", 100 / 4),
        ({}, "ld t0, (a1); add a1, a1, t0", 105),
        # The second load hits, but on a line that has not come yet.
        ({}, "ld t1, (a1); ld t0, 8(a1); add a1, a1, t0", 105),
        # So do the issue queue and the registers. Each miss has 2 dependants, and 5 results.
        ({"core.issue_queue": 4}, "ld t0, (a1); sd t0, (a5); add t1, t0, t0", 105 / 2),
        ({"core.spare_registers": 5}, "ld t0, (a1); li t1, 1; li t2, 2", 104),
        # A flush waits for the miss, and then costs its own 7.
        ({}, "ld t0, (a1); csrw pmpaddr3, zero", 112),
        ({"core.window_cycles": 9}, "ld t0, (a1); csrw pmpaddr3, zero", 112 + 9),
        # Two adds and a jump take two cycles to fetch, unless the front end is wider.
        (NARROW, repeat(19, "li t0, 1; li t1, 1; j 2f; nop; 2:"), 2 * 20),
        (WIDE_FETCH, repeat(19, "li t0, 1; li t1, 1; j 2f; nop; 2:"), 1.5 * 20),
    ],
)
def test_the_out_of_order_core(tmp_path, settings, body, cycles):
    assert each_round(tmp_path, body, OUT_OF_ORDER | settings) == pytest.approx(cycles, rel=0.04)


def test_out_of_order_a_loop_takes_as_long_after_a_sleep_of_months(tmp_path):
    def loop_after(shift):
        code = f"""li t0, 0x2004000; li t1, 1 << {shift}; sd t1, (t0); li t0, 0x80; csrw mie, t0
                   wfi; csrr a4, mcycle; li a2, 1000; 1: addi a2, a2, -1; bnez a2, 1b
                   csrr a0, mcycle; sub a0, a0, a4"""
        return final_a0(tmp_path, code, OUT_OF_ORDER).exit_code

    assert loop_after(44) == loop_after(4) > 1000


def test_a_load_that_passes_its_store_is_replayed_until_a_store_set_holds_it(tmp_path):
    late_store = "mul t1, a5, a3; mul t1, t1, a3; sd a3, (t1); ld t0, (a5)"
    settings = OUT_OF_ORDER | {"core.multiply_cycles": 3, "branch.mispredict_cycles": 20}
    known, replays, learns = (
        each_round(tmp_path, late_store, settings | {"core.memory_order": order})
        for order in ("known", "replays", "store-sets")
    )
    assert learns == pytest.approx(known, rel=0.05) and known < 3
    assert replays == pytest.approx(2 * 3 + 1 + 20, abs=2)


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ("li t0, 40; 2: addi t0, t0, -1; bnez t0, 2b", {}),  # longer than gshare's history
        (
            "andi t1, a2, 1; slli t1, t1, 1; lla t2, 2f; add t2, t2, t1; jr t2; 2: nop",
            {"branch.tagged_targets": 64},
        ),
    ],
    ids=["loop", "indirect"],
)
def test_tage_learns_what_the_plain_tables_miss_in_each_round(tmp_path, body, more):
    def penalty(settings):
        cheap, dear = (
            each_round(tmp_path, body, OUT_OF_ORDER | settings | {"branch.mispredict_cycles": each})
            for each in (10, 110)
        )
        return dear - cheap

    assert penalty({"branch.history_bits": 12}) == pytest.approx(100, rel=0.03)
    assert penalty(TAGE | more) < 1


@pytest.mark.parametrize("core", [OUT_OF_ORDER, PLAIN], ids=["out-of-order", "in-order"])
def test_integers_and_floating_point_each_have_a_divider(tmp_path, core):
    settings = core | {"core.divide_cycles": 40, "fpu.divide_double_cycles": 40}
    enable = "li t0, 0x2000; csrs mstatus, t0"
    body = f"{enable}; {repeat(10, 'divu t0, a3, a3; fdiv.d ft0, ft1, ft2')}"
    assert each_round(tmp_path, body, settings, rounds=20) == pytest.approx(400, rel=0.06)


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_out_of_order_a_hit_in_the_tlb_waits_for_its_walk(tmp_path, engine):
    """Two loads from one gigapage, of which the first misses, and only the second is waited for."""
    code = f"""li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f; li a1, {DATA}; ld t0, 256(a1)
               li t0, 0x200000cf; sd t0, 16(a1); li t0, {8 << 60 | DATA >> 12}; csrw satp, t0
               li t0, 0x20800; li a2, 2
               2: sfence.vma; csrs mstatus, t0; csrr a4, mcycle
               ld t1, 8(a1); ld t2, 256(a1); addi t2, t2, 1; {repeat(30, "mul t2, t2, t2")}
               csrr a0, mcycle; csrc mstatus, t0; addi a2, a2, -1; bnez a2, 2b; sub a0, a0, a4"""
    quick, slow = (
        final_a0(tmp_path, code, OUT_OF_ORDER | {"walker.cycles": cycles}, engine=engine).exit_code
        for cycles in (1, 51)
    )
    assert slow - quick == 50


def test_walks_overlap_as_far_as_the_walker_allows(tmp_path):
    """Four loads, each from a gigapage of its own."""
    code = f"""li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f; li a1, {DATA}; li t0, 0x200000cf
               .irp at, 16, 24, 32, 40; sd t0, \\at(a1); .endr
               li t0, {8 << 60 | DATA >> 12}; csrw satp, t0; li t0, 0x20800
               li t3, 1 << 30; li a2, 2
               2: sfence.vma; csrs mstatus, t0; mv t2, a1; csrr a4, mcycle
               {repeat(4, "ld t1, (t2); add t2, t2, t3")}
               csrr a0, mcycle; csrc mstatus, t0; addi a2, a2, -1; bnez a2, 2b; sub a0, a0, a4"""
    slow = OUT_OF_ORDER | {"walker.cycles": 200}
    taken = [final_a0(tmp_path, code, slow | {"walker.requests": n}).exit_code for n in (1, 2, 4)]
    assert [round(each / 200) for each in taken] == [4, 2, 1]


def test_out_of_order_a_misprediction_stops_the_overlap(tmp_path):
    random = "li t1, 6364136223846793005; mul a3, a3, t1; addi a3, a3, 1"
    free = each_round(tmp_path, f"{random}; ld t0, (a1); bltz a3, 2f; nop; 2:", OUT_OF_ORDER)
    body = f"{random}; ld t0, (a1); add t0, t0, a3; bltz t0, 2f; nop; 2:"
    assert free < 30 and each_round(tmp_path, body, OUT_OF_ORDER) == pytest.approx(58, rel=0.1)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_platform_runs_each_design_and_accounts_for_every_cycle(platform):
    arguments, output = TINY_RV8["rv8/aes"]
    for tee in ("coffer", "keystone"):
        settings = {"platform": platform, "tee": tee, "args": arguments, "memory.region": "8MiB"}
        result = teesim.run("rv8/aes", settings)
        assert (result.status, result.stdout.strip()) == ("ok", output)
        assert sum(result.breakdown.values()) == sum(result.owners.values()) == result.cycles
        assert result.cycles >= result.instructions / result.settings["core.width"]
