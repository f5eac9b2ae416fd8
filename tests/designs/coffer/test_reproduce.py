"""Reproducing COFFER's paper, and the rule that judges a claim."""

import os

import pandas as pd
import pytest

import teesim
from teesim.analysis.papers.coffer import fig8
from teesim.workflows.reproduce import select
from tests.support import cli

WITHOUT_PACKAGES = ["coffer/fig8", "coffer/fig8.assumptions"]


@pytest.fixture
def no_mmdebstrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    monkeypatch.setenv("TEESIM_CACHE", str(tmp_path))


def test_what_needs_a_missing_tool_is_left_out_with_the_mend(no_mmdebstrap):
    selection = select("coffer", {})
    names = [each.name for each in selection.experiments]
    assert [name for name in names if "fig8" in name] == WITHOUT_PACKAGES
    figures = {each.figure for each in selection.experiments}
    assert figures.isdisjoint(["coffer/fig6b", "coffer/fig9b"])
    assert figures - selection.omissions.keys() == {"coffer/table5"}
    assert {host for each in selection.experiments for host in each.values_of("host")} == {
        "builtin"
    }
    assert all("apt install mmdebstrap" in note for note in selection.omissions.values())
    with pytest.raises(teesim.HostError, match="apt install mmdebstrap"):
        teesim.reproduce("coffer/fig9b")


def test_the_quickstart_asks_for_rv8_alone():
    selection = select("coffer/fig8", {}, packages=False)
    assert [each.name for each in selection.experiments] == WITHOUT_PACKAGES
    note = selection.omissions["coffer/fig8"]
    assert "coffer/fig8.write64" in note and "runs with host=builtin, in place of" in note
    done = cli("reproduce", "coffer/fig6b", "--no-packages")
    assert done.returncode == 2 and "--no-packages was given" in done.stderr


def test_an_omission_is_in_the_report(tmp_path, capsys):
    stopped = {"limit.instructions": 1000, "lpmp.flush": "page", "lpmp.split": True}
    assert teesim.reproduce("coffer/fig8", tmp_path, settings=stopped, packages=False).empty
    for text in (capsys.readouterr().err, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "Not run: coffer/fig8.handlers.linux, coffer/fig8.unlimited.linux" in text


def test_a_host_that_the_user_asks_for_gets_no_stand_in():
    with pytest.raises(teesim.InputError, match="--no-packages was given"):
        select("coffer/fig8", {"host": "linux"}, packages=False)


def test_a_parameter_that_no_workload_has_is_refused():
    with pytest.raises(teesim.InputError, match=r"did you mean 'param\.buffer'"):
        teesim.reproduce("coffer/fig8", settings={"param.bufer": 1})


@pytest.mark.thorough
def test_figure_8_on_one_small_program(tmp_path):
    smaller = ["workload=rv8/qsort", "args=1100000", "limit.instructions=120M", "host=builtin"]
    done = cli(
        "reproduce", "coffer/fig8", "--out", tmp_path, *(f"--set={each}" for each in smaller)
    )
    assert done.returncode == 0, done.stderr

    table = pd.read_csv(tmp_path / "results.csv").query("experiment == 'coffer/fig8'")
    assert list(table["status"]) == ["limit", "limit", "ok", "ok"]
    claims = pd.read_csv(tmp_path / "claims.csv").set_index("id")
    assert list(claims.columns) == ["kind", "published", "simulated", "verdict", "cause"]
    assert list(claims["verdict"]) == ["agrees", "differs", "agrees"]
    assert claims["simulated"]["coffer/fig8/plain"].startswith("≥")
    assert claims["cause"].str.contains("Changed from the paper's set-up").all()
    assert (tmp_path / "coffer-fig8.png").stat().st_size > 10_000
    assert "equivalents" in (tmp_path / "report.html").read_text(encoding="utf-8")


def judged(plain=(400, "ok"), split=(9, "ok"), tlb=(0.01, "ok"), both=(0.01, "ok"), assumed=0.02):
    """The claims, for made-up pairs of overhead and status."""
    common = {"workload": "rv8/aes", "lpmp.faults": 10, "phases.run": 1000}
    rows = [
        {"experiment": fig8.NAME, "lpmp.flush": flush, "lpmp.split": on}
        | {"overhead": overhead, "status": status}
        for (flush, on), (overhead, status) in zip(
            fig8.VARIANTS, (plain, split, tlb, both), strict=True
        )
    ]
    varied = {"tlb.superpages": False, "trap.extra_cycles": 0, "overhead": assumed, "status": "ok"}
    rows.append({"experiment": fig8.ASSUMPTIONS} | varied)
    claims = fig8.judge(pd.DataFrame([common | row for row in rows]))
    return {claim["id"].rpartition("/")[2]: claim for claim in claims}


def test_bounds_and_orders_are_judged_as_published():
    assert [(claim["verdict"], claim["cause"]) for claim in judged().values()] == [
        ("agrees", "")
    ] * 3
    assert judged(both=(0.031, "ok"))["both"]["verdict"] == "differs"
    assert judged(plain=(358, "ok"))["plain"]["verdict"] == "differs"
    assert judged(tlb=(10, "ok"))["tlb-beats-split"]["cause"] == "unexplained"


def test_a_run_at_a_limit_proves_only_that_something_is_large():
    assert judged(plain=(400, "limit"))["plain"]["verdict"] == "agrees"
    assert judged(split=(9, "limit"))["tlb-beats-split"]["verdict"] == "agrees"
    assert judged(both=(0.01, "limit"))["both"]["verdict"] == "differs"
    assert judged(tlb=(0.01, "limit"))["tlb-beats-split"]["verdict"] == "differs"


def test_a_verdict_that_rests_on_an_assumption_is_marked():
    claim = judged(assumed=0.2)["both"]
    assert claim["verdict"] == "agrees" and "flips" in claim["cause"]


def test_a_claim_without_its_data_is_not_judged():
    assert judged(both=(None, "error")).keys() == {"plain", "tlb-beats-split"}
