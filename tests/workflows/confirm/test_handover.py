"""Handing a machine over. Spike with other hardware stands in for the second back end."""

from dataclasses import replace
from itertools import pairwise

import pytest

from teesim.backends.spike.backend import Spike
from teesim.measure.finished import run_to_end
from teesim.workflows.confirm.confirmation import Plan, confirm_jobs
from teesim.workflows.confirm.handover import replay_windows
from teesim.workflows.run import job_for, run_job
from tests.support import SCATTERED, musl_program

BRIEF = Plan(windows=8, length=20_000, warm_up=30_000)
STORM = {"workload": "micro/random", "args": ["32", "60000"], **SCATTERED}
# A replay has counted other cycles. Its stub enters a lower mode through mstatus and mepc.
TIMED, DEAD = {0xB00, 0xB02, 0xC00, 0xC01, 0xC02}, {0x300, 0x341}


def sampled(point):
    return job_for({"platform": "rocket", "trace.interval": "10us"}, point)


def floating():
    return {"workload": musl_program("floating", "-DROUNDING=2"), "tee": "none"}


def confirmed(point, other, plan=BRIEF, workers=1):
    """Also gives the ratio of the whole runs."""
    jobs = sampled(point), sampled(point | other)
    found = confirm_jobs(*jobs, plan, workers)
    return found, run_job(jobs[1]).cycles / found.cycles


def test_a_replay_comes_to_the_state_of_the_unbroken_run_from_every_mode():
    job = sampled(floating() | {"scheduler.tick": "1s"})
    # Each window ends where the next is saved.
    cycles = run_job(job).cycles
    edges = [1000, 5000, *range(cycles // 20, cycles * 3 // 4, cycles // 20)]
    windows = [range(start + 100, stop) for start, stop in pairwise(edges)]
    replays = replay_windows((job, job), windows, 100, 1, lambda: None)
    assert {each.state.registers["privilege"] for each in replays} == {0, 1, 3}
    for each, following in pairwise(replays):
        wanted = following.state.registers
        apart = {f"csr{number}" for number in TIMED | (DEAD if wanted["privilege"] < 3 else set())}
        differing = {name for name, value in each.first.registers.items() if value != wanted[name]}
        assert differing <= apart


def test_the_timer_rings_when_it_would_have():
    job = sampled(floating() | {"scheduler.tick": "1ms"})
    late = run_job(job).cycles * 3 // 4
    windows = [range(start, start + 20_000) for start in range(late, late + 100_000, 20_000)]
    replays = replay_windows((job, job), windows, 20_000, 1, lambda: None)

    def counted(each, name):
        return each.state.end.counters[name] - each.state.begin.counters[name]

    def traps(each):
        return each.first.replay.bounds[1].traps - each.first.replay.bounds[0].traps

    unbroken = [counted(each, "traps.interrupts") for each in replays]
    replayed = [traps(each) - counted(each, "traps.exceptions") for each in replays]
    assert sum(unbroken) == sum(replayed) == 1
    assert unbroken.index(1) - replayed.index(1) in (0, 1)  # cold caches put a replay behind


def test_a_fault_storm_is_timed_over_the_same_work_though_the_faults_differ():
    other = {"pmp.cached_in_tlb": False, "trap.cycles": 100}
    found, whole = confirmed(STORM | {"lpmp.flush": "page"}, other, Plan(16, 20_000, 30_000))
    assert not found.lost and not found.whole
    assert any(each.backend.traps > each.spike.traps > 0 for each in found.windows)
    assert abs(found.ratio - whole) <= found.ratio_ci95 and found.ratio > 1.05
    assert sum(each.weight for each in found.windows) == pytest.approx(1)


def test_sleep_takes_as_long_on_either_side():
    point = {"workload": musl_program("napping"), "tee": "none"}
    idle = run_to_end(sampled(point), None).span
    found, whole = confirmed(point, {"core.store_to_load_cycles": 12}, Plan(16, 20_000, 30_000))
    assert idle.owners["idle"] > idle.cycles / 3 and whole > 1.1
    assert abs(found.ratio - whole) <= min(found.ratio_ci95, (whole - 1) / 4)


def test_the_seed_alone_decides_the_result():
    point, other = floating(), {"dram.latency": "1us"}
    one, again, reseeded = (
        confirmed(point | {"seed": seed}, other, Plan(3, 20_000, 30_000), workers)[0]
        for seed, workers in ((1, 1), (1, 3), (2, 1))
    )
    assert one == again
    assert [each.start for each in one.windows] != [each.start for each in reseeded.windows]


def test_a_run_that_is_cut_short_is_confirmed_up_to_there():
    found, _ = confirmed(floating() | {"limit.instructions": 300_000}, {})
    assert (found.ratio, found.whole) == (1, False)
    assert max(each.start + each.spike.cycles for each in found.windows) <= found.cycles + 1000


def test_windows_that_go_another_way_are_reported():
    """The other side's timer ends each enclave's turn far sooner."""
    point = {"workload": ["rv8/primes", "rv8/qsort"], "tee": "none", "args": ["30000"]}
    point |= {"scheduler.tick": "100us", "scheduler.slice": 2}
    found, _ = confirmed(point, {"timer.frequency": "10MHz"})
    assert len(found.windows) == BRIEF.windows and found.lost
    assert {(each.status, each.ratio) for each in found.lost} == {("diverged", None)}


def test_windows_in_which_the_other_side_fails_are_reported_and_give_no_ratio():
    class Broken(Spike):
        def command(self, job, folder):
            return ["sh", "-c", "echo no such opcode >&2; exit 1"], None

    job = sampled(floating())
    found = confirm_jobs(job, replace(job, backend=Broken(job.backend.simulator)), BRIEF, 1)
    reasons = [(each.status, each.reason) for each in found.windows]
    assert reasons == [("failed", "the simulator failed: no such opcode")] * BRIEF.windows
    assert found.ratio is found.ratio_ci95 is None
