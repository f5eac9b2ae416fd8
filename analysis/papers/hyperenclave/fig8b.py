"""HyperEnclave's Figure 8(b): SQLite in memory, by the number of records."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import CLAIMS, beside_x86

NAME, RECORDS = "hyperenclave/fig8b", "param.records"


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    like_sgx = beside_x86.shares(table, f"{NAME}.sgx", RECORDS).rename(columns={"": "SGX"})
    both = beside_x86.shares(table, NAME, RECORDS).join(like_sgx, how="outer")
    return both.reindex(columns=["GU", "HU", "SGX"]).rename(index=int)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return beside_x86.share_grid(_shares(table))


def draw(table: pd.DataFrame, note: str) -> Figure:
    return beside_x86.share_figure(
        "Figure 8(b): SQLite under YCSB A",
        f"{note} Our SGX is a GU enclave under counter-tree. Its protected region has 93 MiB, and "
        "at quick scale a fifth of that.",
        [_shares(table), beside_x86.theirs("fig8b")],
        "records",
    )


def _with_faults(table: pd.DataFrame) -> str:
    """Whether the published value lies on the way to what a handler in software gives."""
    overheads = beside_x86.with_columns(table, f"{NAME}.faults", ["overhead"])["overhead"].dropna()
    share, claim = 1 / (1 + overheads.max()), CLAIMS[f"{NAME}/sgx-beyond"]
    if not (claim.holds(1 - share) or 1 - share > claim.value):
        return ""
    return f"SGX's paging in software: at 40,000 cycles a page, {NAME}.faults gives {share:.1%}"


def judge(table: pd.DataFrame) -> Rows:
    found = _shares(table)
    rows = beside_x86.judge_loss("fig8b/gu", found["GU"]) + beside_x86.judge_loss(
        "fig8b/hu", found["HU"]
    )
    if len(found) > 1:
        rows += beside_x86.judge_loss("fig8b/sgx-inside", found["SGX"].head(1))
        rows += beside_x86.judge_loss("fig8b/sgx-beyond", found["SGX"].tail(1), _with_faults(table))
    return rows
