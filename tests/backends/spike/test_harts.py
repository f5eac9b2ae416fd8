"""Many harts: in the machine, and in the monitor."""

from dataclasses import replace

import pytest

import teesim
from teesim.build import guest
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for
from tests.support import GUESTS, SCATTERED, assembled, assert_engines_agree, final_a0, first

SHARED = 0x80400000
PARK = "9: wfi; j 9b"
# Hart 0 waits until `harts` have come here, and the rest sleep.
JOIN = f"""li t0, {SHARED + 64}; li t1, 1; amoadd.d zero, t1, (t0)
           csrr t1, mhartid; beqz t1, 8f; {PARK}
           8: ld t1, (t0); addi t1, t1, -{{harts}}; bnez t1, 8b"""


@pytest.mark.parametrize("quantum", [1, 7, 500])
@pytest.mark.parametrize(("platform", "harts"), [("unmatched", 16), ("boom", 3), ("cva6", 2)])
def test_reservations_lose_no_update_and_always_get_through(tmp_path, platform, harts, quantum):
    code = f"""li a1, {SHARED}; li a2, 200
               1: lr.d a0, (a1); addi a0, a0, 1; j 2f; 2: sc.d t0, a0, (a1); bnez t0, 1b
               addi a2, a2, -1; bnez a2, 1b
               {JOIN.format(harts=harts)}; ld a0, (a1)"""
    result = final_a0(
        tmp_path, code, {"interleave.cycles": quantum}, platform=platform, harts=harts
    )
    assert result.exit_code == 200 * harts


def counting(folder, apart, settings=None):
    code = f"""slli a1, a0, {apart}; li t0, {SHARED + 4096}; add a1, a1, t0; li a2, 1000
               1: ld t0, (a1); addi t0, t0, 1; sd t0, (a1); addi a2, a2, -1; bnez a2, 1b
               {JOIN.format(harts=2)}; ld a0, (a1)"""
    result = final_a0(folder, code, {"interleave.cycles": 1} | (settings or {}), harts=2)
    assert result.exit_code == 1000
    return result


def test_only_a_shared_line_costs_coherence_misses(tmp_path):
    together, apart = counting(tmp_path, 3), counting(tmp_path, 6)
    assert apart.counters["coherence.misses"] < 5
    assert together.counters["coherence.misses"] > 300
    assert counting(tmp_path, 3, {"coherence.cycles": 200}).cycles > together.cycles > apart.cycles


def test_harts_share_the_second_level_and_not_the_first(tmp_path):
    code = f"""li a1, {SHARED + 4096}; li a2, 100
               1: ld t0, (a1); addi a1, a1, 64; addi a2, a2, -1; bnez a2, 1b
               {JOIN.format(harts=4)}"""
    counters = final_a0(tmp_path, code, harts=4).counters
    assert 400 <= counters["l1d.misses"] < 420 and 100 <= counters["l2.misses"] < 110


@pytest.mark.parametrize("platform", ["unmatched", "nanhu"])
def test_an_ipi_wakes_a_hart_at_its_senders_time(tmp_path, platform):
    code = f"""bnez a0, 1f
               li t0, 0x2004000; li t1, 60000000; sd t1, (t0); li t0, 0x80; csrw mie, t0; wfi
               csrw mie, zero; li t0, 0x2000004; li t1, 1; sw t1, (t0); {PARK}
               1: csrwi mie, 8; wfi; csrr a0, mcycle"""
    result = final_a0(tmp_path, code, harts=2, platform=platform)
    assert 0 < result.exit_code - 60 * result.settings["core.frequency"] < 1000
    assert result.instructions < 40  # a minute of sleep was skipped
    assert result.breakdown["idle"] == pytest.approx(2 * result.cycles, rel=1e-6)


def test_one_hart_runs_the_code_that_another_wrote(tmp_path):
    code = f""".option norvc
               li a1, {SHARED}; bnez a0, 3f
               1: li a0, 0; fence.i; beqz a0, 1b; j 4f
               3: li t0, 5000; 2: sd t0, (a1); addi t0, t0, -1; bnez t0, 2b
               lla t0, 1b; li t1, 0x02a00513; sw t1, (t0); {PARK}
               4:"""
    assert final_a0(tmp_path, code, {"limit.instructions": "1M"}, harts=2).exit_code == 42


def test_a_deadlock_is_reported_with_every_pc(tmp_path):
    firmware = assembled(tmp_path, "beqz a0, spin; sleep: wfi; j sleep; spin: j spin")
    result = teesim.exec(firmware, {"limit.stuck": "1ms"}, harts=3)
    assert result.status == "limit" and "hangs" in result.reason
    assert [result.reason.count(name) for name in ("hart ", "(spin)", "(sleep)")] == [3, 1, 2]


def test_a_hart_that_spins_for_a_busy_one_is_no_hang(tmp_path):
    code = f"slli t0, a0, 23; 1: addi t0, t0, -1; bgtz t0, 1b; {JOIN.format(harts=2)}"
    assert final_a0(tmp_path, code, {"limit.stuck": "1ms"}, harts=2).status == "ok"


def test_engines_agree_on_racing_harts(tmp_path):
    code = f"""li a1, {SHARED}; li a2, 3000; addi a3, a0, 5
               1: mul a3, a3, a2; andi t0, a3, 0xf8; add t0, t0, a1; ld t1, (t0); add a3, a3, t1
               addi a3, a3, 3; andi t1, a3, 0x30; bnez t1, 2f; sd a3, (t0)
               2: addi a2, a2, -1; bnez a2, 1b; wfi"""
    for platform in ("unmatched", "noel-v", "boom"):
        settings = {"firmware": assembled(tmp_path, code), "harts": 4, "platform": platform}
        assert_engines_agree(
            settings | {"interleave.cycles": 30}, [range(SHARED, SHARED + 256)], "asleep"
        )


@pytest.mark.parametrize("tee", ["none", "keystone", "coffer"])
def test_four_harts_finish_four_enclaves_in_the_time_of_one(tee):
    settings = {"tee": tee, "args": "4000", "memory.region": "8MiB"}
    one = teesim.run("rv8/sha512", settings)
    four = teesim.run("rv8/sha512", settings, harts=4, enclaves=4)
    assert [each.exit_code for each in four.enclaves] == [0] * 4
    assert four.phases["run"] == pytest.approx(one.phases["run"], rel=0.05)
    assert sum(four.phases.values()) == four.cycles
    assert sum(four.breakdown.values()) == pytest.approx(4 * four.cycles, rel=0.001)
    assert four.counters["harts.pmp_updates"] == (2 * 4 * 3 if tee == "keystone" else 0)


def test_enclaves_move_between_harts_and_runs_repeat_exactly():
    settings = SCATTERED | {"args": "24 3000", "scheduler.tick": "50us", "scheduler.slice": 1}
    settings |= {"lpmp.flush": "all", "harts": 3, "enclaves": 5}
    once, again = (teesim.run("micro/random", settings) for _ in range(2))
    assert [each.exit_code for each in once.enclaves] == [0] * 5
    assert once.counters["lpmp.faults"] > 5 * 2000  # of all harts
    assert once.model_dump(exclude={"host_seconds"}) == again.model_dump(exclude={"host_seconds"})


@pytest.mark.parametrize("quantum", first(1, [500, 20, 20000]))
@pytest.mark.parametrize(
    ("tee", "host_lpmp"), [("keystone", False), ("coffer", False), ("keystone", True)]
)
def test_pmp_updates_and_shootdowns_reach_every_hart_and_never_deadlock(tee, quantum, host_lpmp):
    small = {"memory.pool": "32MiB", "memory.region": "4MiB", "interleave.cycles": quantum}
    small |= {"keystone.host_lpmp": host_lpmp, "runtime.verify": False}
    job = job_for({"workload": "micro/hello", "tee": tee, "harts": 4} | small)
    host = guest.build_host([f"{GUESTS}/firmware/racing_host.c"])
    monitor = guest.build_monitor(tee, "mru" if tee == "coffer" else None, host)
    log = read_log(simulate(replace(job, firmware=monitor)).console)
    assert (log.failures, bytes(log.stdout[0])) == ([], b"checked")
    assert log.counters["harts.tlb_shootdowns"] > 12
