"""HyperEnclave's Figure 8(c): lighttpd, by the size of its page."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import port
from teesim.analysis.hosts import lacking_tcp
from teesim.analysis.judging import Rows

NAME, TIME = "hyperenclave/fig8c", "work_seconds"
ON_LINUX = f"{NAME}.baseline.linux"


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    found = port.shares(table, NAME, "param.page_size")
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


def _cause(table: pd.DataFrame, mode: str) -> str:
    """On average over the sizes of page."""
    points = port.with_columns(table, NAME, [TIME, "overhead"]).query("mode == @mode")
    added = (points[TIME] - points[TIME] / (1 + points["overhead"])).mean()
    linux = port.with_columns(table, ON_LINUX, [TIME])[TIME].mean()
    return lacking_tcp(port.CLAIMS[f"{NAME}/{mode.lower()}"], added, linux, ON_LINUX)


def judge(table: pd.DataFrame) -> Rows:
    found = _shares(table)
    rows = [
        row
        for mode in ("HU", "GU")
        for row in port.judge_loss(f"fig8c/{mode.lower()}", found[mode], _cause(table, mode))
    ]
    return rows + port.judge_ranking("fig8c/order", (1 - found.dropna().mean()).to_dict(), ".1%")
