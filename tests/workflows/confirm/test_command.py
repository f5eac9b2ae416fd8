"""`confirm` as users call it, on the cores' RTL."""

import json

import pytest

import teesim
from teesim import HostError, InputError
from teesim.workflows.confirm.points import jobs_for
from tests.support import cli

ROCKET = {"platform": "rocket"}
on_rtl = pytest.mark.needs("verilator")


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"backend": "gem5"}, "gem5 cannot take over a running machine"),
        ({"backend": "spike"}, "is what gets confirmed"),
        ({"backend": "rlt"}, "backend"),
        ({"platform": "boom"}, "cannot be confirmed"),
        ({"harts": 2}, "harts"),
        ({"tee": "zion"}, "cannot be confirmed"),
        ({"windows": 1}, "give 2 to"),
        ({"jobs": 0}, "give 1 or more"),
    ],
)
def test_what_cannot_be_confirmed_is_refused_before_anything_is_built(asked, reason, monkeypatch):
    monkeypatch.delattr("teesim.jobs.builder.Builder.job")
    with pytest.raises(InputError, match=reason):
        teesim.confirm("micro/hello", **ROCKET | {"backend": "rtl"} | asked)


@on_rtl
def test_a_run_that_fails_is_not_confirmed():
    with pytest.raises(HostError, match=r"no run to confirm: reached limit\.instructions"):
        teesim.confirm("micro/hello", ROCKET | {"limit.instructions": 100}, backend="rtl")


@on_rtl
def test_a_stored_enclave_is_confirmed_on_rocket(tmp_path):
    table = teesim.sweep({"set": ROCKET | STORM | {"trace.profile": True}}, tmp_path, jobs=1)
    (stored,) = table.itertuples()
    done = cli("confirm", f"{tmp_path}:{stored.id}", "--backend", "rtl", "--windows", 2, "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["cycles"], found["whole"]) == (stored.cycles, False)
    assert [each["status"] for each in found["windows"]] == ["ok", "ok"]
    assert found["ratio"] == pytest.approx(1, abs=0.1) and found["ratio_ci95"] > 0


@on_rtl
def test_a_short_run_is_run_whole():
    region = {"roi.end": "symbol:main", "roi.stop": True}
    done = cli(
        "confirm", "micro/hello", *("--platform", "rocket", "--tee", "none", "--backend", "rtl")
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"ratio +\d\.\d+ \(run whole\), rtl over spike", done.stdout)


@on_rtl
def test_a_cost_that_is_made_wrong_is_detected():
    point = ROCKET | STORM | {"roi.begin": "mark", "roi.end": "mark"}
    right, rtl = jobs_for(point.pop("workload"), "rtl", point)
