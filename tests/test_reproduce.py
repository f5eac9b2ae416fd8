"""Reproductions, and the rule that judges a claim."""

import pandas as pd
from support import cli

from teesim.analysis.papers import coffer_fig8


def test_figure_8_on_one_small_program(tmp_path):
    smaller = ["workload=rv8/qsort", "args=1100000", "limit.instructions=120M"]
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
        {"experiment": coffer_fig8.NAME, "lpmp.flush": flush, "lpmp.split": on}
        | {"overhead": overhead, "status": status}
        for (flush, on), (overhead, status) in zip(
            coffer_fig8.VARIANTS, (plain, split, tlb, both), strict=True
        )
    ]
    varied = {"tlb.superpages": False, "trap.extra_cycles": 0, "overhead": assumed, "status": "ok"}
    rows.append({"experiment": coffer_fig8.ASSUMPTIONS} | varied)
    claims = coffer_fig8.judge(pd.DataFrame([common | row for row in rows]))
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
