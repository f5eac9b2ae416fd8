"""HyperEnclave's Figure 8(c): lighttpd, by the size of its page."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import port
from teesim.analysis.judging import Rows


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    found = port.shares(table, "hyperenclave/fig8c", "param.page_size")
    return (
        found.reindex(columns=["GU", "HU"])
        .rename(index=lambda size: size / 1024)
        .rename_axis("KiB")
    )


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return port.share_grid(_shares(table))


def draw(table: pd.DataFrame, note: str) -> Figure:
    return port.share_figure(
        "Figure 8(c): lighttpd",
        f"{note} The client is on the built-in host, and neither side has a TCP stack.",
        [_shares(table), port.theirs("fig8c")],
        "KiB in the page",
    )


def judge(table: pd.DataFrame) -> Rows:
    found = _shares(table)
    rows = port.judge_loss("fig8c/hu", found["HU"]) + port.judge_loss("fig8c/gu", found["GU"])
    return rows + port.judge_ranking("fig8c/order", (1 - found.dropna().mean()).to_dict(), ".1%")
