"""gem5 takes a machine over from Spike: for a region of interest, and for windows."""

import pytest

import teesim
from teesim.hosts.linux.build import why_no_linux
from teesim.workflows.confirm.confirmation import Plan, confirm_jobs
from teesim.workflows.confirm.points import jobs_for
from tests.backends.gem5.support import SMALL, THRASHING, needs_gem5, on_both
from tests.support import assembled

pytestmark = needs_gem5

MAIN = {"roi.begin": "symbol:main", "roi.end": "symbol:exit", "gem5.warm_up": 10_000}
NEVER = {"gem5.warm_up": 10**12}
SHARING = {"tee": "dep-tee", "harts": 2, "comm.mechanism": "shared", "comm.size": "1KiB"}
SHARING |= {"memory.chunk": "64KiB", "roi.begin": "mark", "roi.end": "mark", "gem5.warm_up": 50_000}


@pytest.mark.parametrize(
    ("workload", "settings"),
    [
        ("micro/random", THRASHING | MAIN),
        ("micro/random", {"args": "1 300", "tee": "servas"} | MAIN),
        ("comm/producer-consumer", SHARING),
    ],
    ids=["PMP", "tweaks", "two harts with SPMP"],
)
def test_a_region_is_the_same_work_after_a_hand_over(workload, settings):
    spike, gem5 = on_both(workload, settings)
    assert gem5.status == "ok"
    if "harts" not in settings:  # several wait for each other, for as long as their timing has it
        assert gem5.instructions == pytest.approx(spike.instructions, rel=0.2)
    assert gem5.counters["lpmp.faults"] == pytest.approx(spike.counters["lpmp.faults"], rel=0.05)
    assert all(each.cpu_cycles is each.completion_seconds is None for each in gem5.enclaves)


def test_with_a_warm_up_a_region_takes_as_long_as_after_gem5s_own_boot():
    settings = SMALL | THRASHING | MAIN | {"backend": "gem5", "roi.stop": True}
    handed, whole = (
        teesim.run("micro/random", settings | more) for more in ({"gem5.warm_up": 100_000}, NEVER)
    )
    assert handed.cycles == pytest.approx(whole.cycles, rel=0.05)


def test_a_region_is_reached_that_gem5_alone_would_take_an_hour_for(tmp_path):
    code = "li s1, 1000000000; 1: addi s1, s1, -1; addi s2, s2, 1; bnez s1, 1b; here: nop"
    code += "; li s1, 1000000000; bne s1, s2, 2f; exit 7; 2: exit 1"
    settings = {"backend": "gem5", "roi.begin": "symbol:here", "gem5.warm_up": 10_000}
    result = teesim.exec(assembled(tmp_path, code), settings)
    assert (result.exit_code, result.breakdown["fast_core"]) == (7, 0)


def test_a_region_that_is_never_reached_is_an_error(tmp_path):
    firmware = assembled(tmp_path, "exit 0; never: nop")
    result = teesim.exec(firmware, {"backend": "gem5", "roi.begin": "symbol:never"})
    assert result.status == "error" and "exited before roi.begin" in result.reason


@pytest.mark.skipif(bool(why_no_linux()), reason="Linux cannot be fetched")
@pytest.mark.parametrize("more", [{"gem5.setup": "fast"}, MAIN], ids=["woken", "handed over"])
def test_linux_is_the_host(more):
    _, gem5 = on_both("micro/hello", {"host": "linux"} | more)
    assert (gem5.status, gem5.stdout) == ("ok", "hello\n")


@pytest.mark.parametrize("platform", ["unmatched", "boom"])
def test_windows_of_a_fault_storm_are_replayed(platform):
    storm = {"args": "1 6000", "lpmp.flush": "all", "platform": platform}
    assert any(each.backend.traps > 5 for each in windows_of(SMALL | THRASHING | storm).windows)


@pytest.mark.parametrize("tee", ["dep-tee", "servas"])
def test_windows_keep_their_spmp_and_their_tweaks(tee):
    windows_of(SMALL | {"args": "1 60000", "tee": tee})


def windows_of(settings):
    jobs = jobs_for("micro/random", "gem5", settings)
    found = confirm_jobs(*jobs, Plan(windows=4, length=20_000, warm_up=10_000), workers=1)
    assert not found.whole and [each.status for each in found.windows] == ["ok"] * 4
    for each in found.windows:
        assert each.backend.instructions == pytest.approx(each.spike.instructions, rel=0.2)
    assert 0.7 < found.ratio < 1.5
    return found
