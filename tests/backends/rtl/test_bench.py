"""The test bench's devices and endings, with a few instructions on each core."""

import pytest

import teesim
from teesim.backends.rtl.core import CORES
from tests.support import assembled, first

pytestmark = [
    pytest.mark.needs("verilator"),
    pytest.mark.parametrize("platform", first(1, sorted(CORES, key=lambda name: name != "rocket"))),
]

MARK = "slti x0, x0, 0x7e3"  # of the region
SLEEP = """
    li t0, 0x200bff8; ld t1, (t0); li t2, {ticks}; add t1, t1, t2
    li t0, 0x2004000; sd t1, (t0); li t0, 0x80; csrw mie, t0; wfi
"""


@pytest.fixture
def execute(tmp_path, platform):
    def run(code, settings=None, backend="rtl"):
        return teesim.exec(assembled(tmp_path, code), settings, platform=platform, backend=backend)

    return run


def test_the_uart_echoes_and_the_finisher_gives_the_exit_code(execute, tmp_path):
    (tmp_path / "typed").write_text("hi")
    echo = "1: lbu t1, 5(t0); andi t1, t1, 1; beqz t1, 1b; lbu t1, (t0); sb t1, (t0)"
    code = f"li t0, 0x10000000; {echo}; {echo}; li t0, 0x10100000; li t1, 0x93333; sw t1, (t0); j ."
    result = execute(code, {"stdin": tmp_path / "typed"})
    assert (result.status, result.exit_code, result.stdout) == ("ok", 9, "hi")


def test_a_region_has_the_same_instructions_and_traps_as_on_spike(execute):
    # The divide is still under way when the first mark retires.
    code = f"""
        la t0, 2f; csrw mtvec, t0; li t0, -1; divu a0, t0, t0; {MARK}
        addi t0, a0, 9; 1: ecall; sfence.vma; addi t0, t0, -1; bnez t0, 1b
        li a0, 0; {MARK}; exit 0
        .balign 4; 2: csrr t1, mepc; addi t1, t1, 4; csrw mepc, t1; mret
    """
    region = {"roi.begin": "mark", "roi.end": "mark"}
    rtl, spike = (execute(code, region, backend) for backend in ("rtl", "spike"))
    assert (rtl.status, rtl.exit_code) == ("ok", 0) and rtl.instructions == spike.instructions == 73
    assert rtl.counters["traps.exceptions"] == rtl.counters["tlb.fences"] == 10
    assert not rtl.breakdown and "walker.reads" not in rtl.counters


def test_each_miss_waits_for_the_presets_dram(execute):
    chase = "li t0, 0x90000000; .rept 50; ld t1, (t0); add t0, t0, t1; addi t0, t0, 64; .endr"
    fast, slow = (execute(f"{chase}; exit 0", {"dram.latency": each}) for each in ("1us", "2us"))
    microsecond = fast.settings["core.frequency"] // 10**6
    assert fast.counters["l1d.misses"] >= 50
    assert 50 <= (slow.cycles - fast.cycles) / microsecond <= slow.counters["dram.reads"] + 1


def test_a_sleep_of_an_hour_is_skipped_and_counted(execute, platform):
    ticks = 3600 * execute("exit 0").settings["timer.frequency"]
    result = execute(f"{SLEEP.format(ticks=ticks)}; exit 0")
    assert result.status == "ok" and result.seconds == pytest.approx(3600, abs=1e-4)
    assert result.owners["idle"] > 0.999 * result.cycles


@pytest.mark.parametrize(
    ("code", "settings", "status", "reason"),
    [
        ("wfi", {}, "error", "an interrupt that nothing will raise"),
        ("j .", {"limit.stuck": "10us"}, "limit", "it has made no progress"),
        ("1: nop; j 1b", {"limit.instructions": 500}, "limit", "reached limit.instructions=500"),
        (SLEEP.format(ticks=10**9), {"limit.seconds": "2s"}, "limit", "reached limit.seconds=2s"),
        ("la t0, 1f; csrw mtvec, t0; .balign 4; 1: unimp", {}, "error", "faults in a loop"),
        ("li t0, 0x0101000000000041; sd t0, tohost, t1; j .", {}, "error", "through the UART"),
    ],
)
def test_a_run_that_would_not_end_gets_a_reason(execute, code, settings, status, reason):
    result = execute(code, settings)
    assert result.status == status and reason in result.reason
