"""HyperEnclave's Figure 8(c): lighttpd, by the size of its page."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import beside_x86

NAME = "hyperenclave/fig8c"


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    found = beside_x86.shares(table, NAME, "param.page_size")
    return (
        found.reindex(columns=["GU", "HU"])
        .rename(index=lambda size: size / 1024)
        .rename_axis("KiB")
    )


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return beside_x86.share_grid(_shares(table))


def draw(table: pd.DataFrame, note: str) -> Figure:
    return beside_x86.share_figure(
        "Figure 8(c): lighttpd",
        f"{note} {beside_x86.BASELINE}",
        [_shares(table), beside_x86.theirs("fig8c")],
        "KiB in the page",
    )


def judge(table: pd.DataFrame) -> Rows:
    found = _shares(table)
    rows = [
        row
        for mode in ("HU", "GU")
        for row in beside_x86.judge_loss(f"fig8c/{mode.lower()}", found[mode])
    ]
    return rows + beside_x86.judge_ranking(
        "fig8c/order", (1 - found.dropna().mean()).to_dict(), ".1%"
    )
