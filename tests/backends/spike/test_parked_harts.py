"""Harts that spin around a wfi, because an interrupt that they have masked is pending."""

import pytest

import teesim
from tests.support import assembled, assert_engines_agree, first

FLAG = 0x80400000
# The timer is due from reset on, and mstatus.MIE is clear.
MASKED = f"li t0, 0x80; csrw mie, t0; li s0, {FLAG}"


def work(rounds):
    return f"li t0, {rounds}; 9: addi t0, t0, -1; bnez t0, 9b"


def beside(parked, working):
    return f"{MASKED}; beqz a0, first; {parked}; first: {working}"


def test_three_parked_harts_take_about_the_time_of_none(tmp_path):
    body = "; ".join(["ld t1, (s0); mul t2, t1, t0; sd t2, (s0)"] * 4)
    working = f"li t0, 2000000; 1: {body}; addi t0, t0, -1; bnez t0, 1b; exit 0"
    firmware = assembled(tmp_path, beside("1: wfi; j 1b", working))
    one, four = (teesim.exec(firmware, harts=harts) for harts in (1, 4))
    assert four.status == "ok" and four.cycles == pytest.approx(one.cycles, rel=0.001)
    assert four.breakdown["idle"] == 0 and four.instructions > 1.2 * one.instructions
    assert four.host_seconds < 5 * one.host_seconds + 1  # each lap simulated, it takes 100 times


@pytest.mark.parametrize("platform", first(2, ["unmatched", "boom", "cva6", "rocket"]))
def test_counted_laps_cost_what_simulated_ones_do(tmp_path, platform):
    """A register that changes keeps the second loop from being seen as parked."""
    counted, simulated = (
        teesim.exec(
            assembled(tmp_path, f"{MASKED}; 1: wfi; ld t1, (s0); addi s1, s1, {step}; j 1b"),
            {"limit.instructions": 80000, "platform": platform},
        )
        for step in (0, 1)
    )
    assert counted.counters == simulated.counters
    assert counted.instructions == pytest.approx(simulated.instructions, abs=4)
    assert counted.breakdown == pytest.approx(simulated.breakdown, abs=20)


@pytest.mark.parametrize("platform", ["unmatched", "cva6"])
@pytest.mark.parametrize(
    ("polling", "waking"),
    [
        ("ld t1, (s0)", "li t1, 1; sd t1, (s0)"),
        ("ld t1, (s0)", "li t1, 1; amoadd.d zero, t1, (s0)"),
        ("csrr t1, mip; andi t1, t1, 8", "li t0, 0x2000004; li t1, 1; sw t1, (t0)"),
        ("ld t1, fromhost", "li t1, 64; sd t1, (s0); sd s0, tohost, t1"),
    ],
)
def test_a_parked_hart_sees_what_it_polls_at_once(tmp_path, platform, polling, waking):
    parked = f"1: wfi; {polling}; beqz t1, 1b; exit 7"
    code = beside(parked, f"{work(100000)}; {waking}; {work(2000)}; exit 1")
    settings = {"firmware": assembled(tmp_path, code), "harts": 2, "platform": platform}
    assert_engines_agree(settings, exit_code=7)


@pytest.mark.parametrize(
    "reading",
    [
        "csrr t1, mcycle",
        "li t1, 0x200bff8; ld t1, (t1); slli t1, t1, 10",
        "ld t1, (s0); addi t1, t1, 99; sd t1, (s0)",
        "csrr t1, mscratch; addi t1, t1, 99; csrw mscratch, t1",
    ],
)
def test_a_loop_that_counts_outside_its_registers_goes_on(tmp_path, reading):
    code = f"{MASKED}; li s1, 200000; 1: li t1, 0; wfi; {reading}; bltu t1, s1, 1b; exit 7"
    assert teesim.exec(assembled(tmp_path, code)).exit_code == 7


def test_harts_that_are_all_parked_hang(tmp_path):
    result = teesim.exec(assembled(tmp_path, f"{MASKED}; 1: wfi; j 1b"), harts=2)
    assert result.status == "limit" and "the guest hangs" in result.reason
