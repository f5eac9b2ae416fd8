"""The hardware models, observed from machine-mode firmware."""

import subprocess

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.workflows.run import job_for
from tests.support import bare_metal, cycles_each, final_a0, observe, parse

DENIED = 5  # a load access fault
both_engines = pytest.mark.parametrize("engine", ["fast", "reference"])


@both_engines
def test_cached_verdicts_last_until_fenced_or_evicted(engine):
    assert observe("verdicts.c", engine=engine) == {
        "granted": 0,
        "after_closing": 0,
        "after_fencing_another_page": 0,
        "after_fencing_it": DENIED,
        "after_opening": DENIED,
        "after_eviction": 0,
        "after_fencing_all": 0,
    }


@both_engines
def test_uncached_verdicts_follow_pmp_at_once(engine):
    seen = observe("verdicts.c", {"pmp.cached_in_tlb": False}, engine)
    assert (seen["after_closing"], seen["after_opening"]) == (DENIED, 0)


def test_a_second_level_that_keeps_verdicts_outlasts_eviction():
    seen = observe("verdicts.c", {"l2tlb.verdicts": True})
    assert (seen["after_eviction"], seen["after_fencing_all"]) == (DENIED, 0)


@both_engines
def test_an_unevenly_covered_superpage_splits(engine):
    assert observe("superpage.c", engine=engine) == {
        "untouched_part_of_whole": 0,
        "open_piece": 0,
        "closed_piece": DENIED,
        "piece_held": 0,
        "piece_not_held": DENIED,
        "after_fence_in_same_gib": DENIED,
    }


def test_without_superpage_entries_a_verdict_covers_4kib():
    assert observe("superpage.c", {"tlb.superpages": False})["untouched_part_of_whole"] == DENIED


RULES = {
    "first_match_load": 5,
    "first_match_store": 7,
    "first_match_fetch": 1,
    "beside": 0,
    "fetch_across_two_regions": 9,
    "fetch_into_a_closed_region": 1,
    "half_covered": 5,
    "half_covered_paged": 5,
    "rest_of_that_page": 0,
    "unmapped": 13,
    "not_canonical": 13,
    "denied_walk_for_store": 7,
    "trap_value_is_virtual": 1,
    "below_tor": 5,
    "in_tor": 0,
    "read_only": 7,
    "above_tor": 5,
}


@both_engines
@pytest.mark.parametrize("cached", [True, False])
def test_pmp_follows_the_specification(engine, cached):
    assert observe("rules.c", {"pmp.grain": 4, "pmp.cached_in_tlb": cached}, engine) == RULES


@pytest.mark.needs("dtc")
def test_stock_spike_reads_the_specification_alike(tmp_path):
    job = job_for({"firmware": bare_metal("rules.c"), "pmp.grain": 4})
    command = stock.spike_command(job, tmp_path)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert parse(done.stdout) == RULES


@both_engines
@pytest.mark.parametrize("tagged", [True, False])
def test_two_stage_rights_and_fences(engine, tagged):
    assert observe("two_stage.c", {"isa": "rv64gch", "tlb.asids": tagged}, engine) == {
        "hlvx_without_second_stage_execute": 21,
        "guest_physical_address_reported": 1,
        "hlvx_with_both": 0,
        "after_sfence": 1,
        "after_fencing_another_page": 1,
        "after_fencing_another_guest": 1 if tagged else 2,
        "after_hfence_vvma": 2,
        "before_hfence_gvma": 2,
        "after_hfence_gvma": 1,
    }


def test_a_nested_walk_reads_both_stages():
    settings = {"isa": "rv64gch", "walker.cache_entries": 0}
    counters = teesim.exec(bare_metal("two_stage.c"), settings).counters
    assert counters["walker.reads"] == counters["walker.walks"] * (3 * (1 + 1) + 3)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"platform": "unmatched"}, {"small", "superpage", "code"}),
        ({"platform": "visionfive2"}, {"small", "superpage", "code"}),
        ({"platform": "nanhu"}, {"small"}),
        *(
            ({"platform": name}, {"small", "superpage", "code"})
            for name in ("d1", "rocket", "boom")
        ),
        *(({"platform": name}, set()) for name in ("noel-v", "cva6")),
        ({"platform": "rocket", "pmp.cached_in_tlb": False}, set()),
    ],
)
def test_where_each_platform_keeps_a_stale_grant(settings, kept):
    assert {place for place, stale in observe("stale.c", settings).items() if stale} == kept


@pytest.mark.parametrize(
    ("pages", "stride", "thrashes"),
    [
        (32, 1 << 12, False),
        (8, 1 << 14, False),
        (12, 1 << 14, True),
        (4, 1 << 21, False),
        (6, 1 << 21, True),
    ],
)
def test_rockets_eight_sectors_and_four_superpages(pages, stride, thrashes):
    firmware = bare_metal("reach.c", defines=[f"-DPAGES={pages}", f"-DSTRIDE={stride}UL"])
    misses = teesim.exec(firmware, platform="rocket").counters["dtlb.misses"]
    assert misses > 5 * pages if thrashes else misses == pages


@pytest.mark.parametrize("size", [1 << 12, 1 << 21, 1 << 30])
def test_each_asid_sees_its_own_mapping(size):
    seen = observe("asids.c", {"tlb.asids": True}, defines=[f"-DSIZE={size}UL"])
    assert seen == {"first": 1, "asid_bits": 1, "second": 2, "first_after_fencing_second": 1}


def test_a_core_without_tags_has_no_asid_bits_and_keeps_stale_entries():
    seen = observe("asids.c")
    assert seen == {"first": 1, "asid_bits": 0, "second": 1, "first_after_fencing_second": 2}


def test_each_cold_page_misses_and_walks_once():
    counters = teesim.exec(bare_metal("cold_pages.c"), {"walker.cache_entries": 0}).counters
    assert (counters["dtlb.misses"], counters["walker.reads"]) == (24, 3 * 24)


def test_the_walk_cache_spares_the_upper_levels():
    counters = teesim.exec(bare_metal("cold_pages.c")).counters
    assert (counters["walker.reads"], counters["walker.cache_hits"]) == (2 + 24, 2 * 23)


def test_the_second_level_spares_walks():
    counters = teesim.exec(bare_metal("cold_pages.c"), {"dtlb.entries": 1}).counters
    assert (counters["dtlb.misses"], counters["walker.walks"]) == (3 * 24, 24)


def test_kernels_take_what_the_latencies_imply():
    seen = cycles_each()
    expected = {
        "one_chain": 1,
        "two_chains": 1,
        "pointer_chain": 3,
        "load_and_add": 1,
        "multiply_chain": 3,
        "short_divides": 6,
        "long_divides": 6 + 63,
        "double_chain": 7,
        "csr_writes": 7,
        "fences": 7,
    }
    loop = 4 / 16
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=loop)


def test_each_timing_setting_moves_its_own_kernel():
    before = cycles_each({"l2.replacement": "plru"})
    after = cycles_each(
        {
            "l2.replacement": "plru",
            "trap.extra_cycles": 100,
            "core.fence_cycles": 17,
            "dram.latency": "241ns",
        }
    )
    moved = {name: after[name] - before[name] for name in before if after[name] != before[name]}
    assert moved == pytest.approx({"traps": 100, "fences": 10, "dram": 120})


def test_a_single_issue_core_pairs_nothing():
    assert cycles_each({"core.width": 1})["two_chains"] == pytest.approx(2 + 2 / 16, abs=0.02)


@both_engines
@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("csrwi mcountinhibit, 0; .rept 10; nop; .endr; csrwi mcountinhibit, 4", 11),
        ("csrwi mcountinhibit, 0", 0),
        ("csrwi mcountinhibit, 0; csrwi mcountinhibit, 4; nop; nop", 1),
    ],
)
def test_counter_writes_act_after_their_instruction(tmp_path, engine, code, count):
    program = f"csrwi mcountinhibit, 4; csrw minstret, zero; {code}; csrr a0, minstret"
    assert final_a0(tmp_path, program, engine=engine).exit_code == count


def test_wfi_sleeps_until_the_timer_in_modelled_time(tmp_path):
    code = """li t0, 0x2004000; li t1, 5000; sd t1, (t0)
              li t0, 0x80; csrw mie, t0; wfi; csrr a0, mcycle"""
    result = final_a0(tmp_path, code)
    assert result.exit_code == pytest.approx(5000 * 1200, abs=400)
    assert result.breakdown["idle"] > 0.999 * result.cycles


@pytest.mark.parametrize(("access", "cause"), [("lb", 5), ("sb", 7)])
def test_the_last_address_is_an_access_fault(tmp_path, access, cause):
    code = f"lla t0, 1f; csrw mtvec, t0; {access} t0, -1(zero); .balign 4; 1: csrr a0, mcause"
    assert final_a0(tmp_path, code).exit_code == cause


def test_the_uarts_divisor_has_a_reset_value(tmp_path):
    code = "li t0, 0x10000000; li t1, 0x80; sb t1, 3(t0); lbu a0, 1(t0)"
    assert final_a0(tmp_path, code).exit_code == 0


def test_unpredictable_branches_cost_the_penalty(tmp_path):
    code = """li a0, 20000; li a1, 1; li a2, 6364136223846793005
              1: mul a1, a1, a2; addi a1, a1, 1; bltz a1, 2f; nop
              2: addi a0, a0, -1; bnez a0, 1b"""
    result = final_a0(tmp_path, code)
    assert result.counters["branch.mispredictions"] == pytest.approx(10000, rel=0.05)
    assert result.breakdown["branch"] == pytest.approx(5 * 10000, rel=0.05)


@both_engines
def test_rewritten_code_runs_as_rewritten(tmp_path, engine):
    code = """.option norvc
              li a0, 0; li a1, 50; lla t0, 1f; li t2, 1 << 20
              1: addi a0, a0, 1
              lw t1, (t0); add t1, t1, t2; sw t1, (t0); fence.i
              addi a1, a1, -1; bnez a1, 1b"""
    assert final_a0(tmp_path, code, engine=engine).exit_code == sum(range(1, 51))
