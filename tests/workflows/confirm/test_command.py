"""`confirm` as users call it, on the cores' RTL."""

import json
import re

import pytest

import teesim
from teesim import HostError, InputError
from teesim.workflows.confirm.confirmation import Plan, confirm_jobs
from teesim.workflows.confirm.points import jobs_for
from teesim.workflows.run import job_for
from tests.support import cli, first

ROCKET = {"platform": "rocket"}
# A few million cycles of creation, faults and destruction.
STORM = {
    "workload": "micro/random",
    "args": ["1", "1500"],
    "runtime.verify": False,
    "runtime.pages": "4KiB",
    "memory.pool": "64MiB",
    "memory.chunk": "64KiB",
    "memory.fragmentation": 1,
}
on_rtl = pytest.mark.needs("verilator")


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"backend": "spike"}, "is what gets confirmed"),
        ({"backend": "rlt"}, "backend"),
        ({"platform": "boom"}, "cannot be confirmed"),
        ({"harts": 2}, "harts"),
        ({"dtlb.entries": 64}, "cannot be confirmed"),
        ({"windows": 3}, "give 4 to"),
        ({"jobs": 0}, "give 1 or more"),
    ],
)
def test_what_cannot_be_confirmed_is_refused_before_anything_is_built(asked, reason, monkeypatch):
    monkeypatch.delattr("teesim.jobs.builder.Builder.job")
    with pytest.raises(InputError, match=reason):
        teesim.confirm("micro/hello", **ROCKET | {"backend": "rtl"} | asked)


def test_state_that_the_stub_cannot_restore_is_refused_on_any_back_end():
    with pytest.raises(InputError, match="a machine with harts=2 cannot be handed over"):
        teesim.confirm("micro/hello", backend="gem5", harts=2)


@on_rtl
def test_a_run_that_fails_is_not_confirmed():
    with pytest.raises(HostError, match=r"no run to confirm: reached limit\.instructions"):
        teesim.confirm("micro/hello", ROCKET | {"limit.instructions": 100}, backend="rtl")


@on_rtl
def test_a_stored_enclave_is_confirmed_on_rocket(tmp_path):
    table = teesim.sweep({"set": ROCKET | STORM | {"trace.profile": True}}, tmp_path, jobs=1)
    (stored,) = table.itertuples()
    done = cli("confirm", f"{tmp_path}:{stored.id}", "--backend", "rtl", "--windows", 4, "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["cycles"], found["whole"]) == (stored.cycles, False)
    assert [each["status"] for each in found["windows"]] == ["ok"] * 4
    assert found["ratio"] == pytest.approx(1, abs=0.1) and found["ratio_ci95"] > 0


@on_rtl
def test_a_short_run_is_run_whole():
    point = ("--platform", "rocket", "--tee", "none", "--set", "runtime.pages=4KiB")
    done = cli("confirm", "micro/hello", *point, "--backend", "rtl")
    assert done.returncode == 0, done.stderr
    assert re.search(r"ratio +[01]\.\d+ \(run whole\), rtl over spike", done.stdout)


@on_rtl
@pytest.mark.parametrize("platform", first(1, ["rocket", "cva6"]))
def test_a_cost_that_is_made_wrong_is_detected(platform):
    point = STORM | {"platform": platform, "args": ["1", "30000"]}
    right, rtl = jobs_for(point["workload"], "rtl", point)
    wrong = job_for(point, {"trap.cycles": 500, "trace.interval": "10us"})
    as_it_is, spoilt = (
        confirm_jobs(job, rtl, Plan(8, 20_000, 20_000), 1) for job in (right, wrong)
    )
    assert not as_it_is.lost and not spoilt.lost
    assert spoilt.ratio + spoilt.ratio_ci95 < 0.9 < as_it_is.ratio < 1.1


@on_rtl
@pytest.mark.thorough
@pytest.mark.parametrize(
    "changes",
    [{"platform": "rocket"}, {"platform": "cva6", "workload": "rv8/qsort", "args": ["20000"]}],
)
def test_the_interval_covers_the_ratio_of_the_whole_run_on_rtl(changes):
    point = STORM | changes
    sampled, whole = (
        teesim.confirm(point["workload"], point, backend="rtl", windows=count)
        for count in (10, 100)
    )
    assert whole.whole and not sampled.whole and not sampled.lost
    assert abs(sampled.ratio - whole.ratio) <= sampled.ratio_ci95 < 0.1
