"""HyperEnclave's Figure 8(a): programs that only compute."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import beside_x86
from teesim.analysis.plots.figures import as_bars, grouped_bars, short_names

NAME = "hyperenclave/fig8a"


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    found = beside_x86.shares(table, NAME, "workload").reindex(columns=["HU", "GU"])
    found.index = short_names(found.index.to_series())
    if len(found):
        found.loc["mean"] = found.prod(skipna=False) ** (1 / len(found))
    return found


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return beside_x86.share_grid(_shares(table))


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, (plot,) = beside_x86.panels(
        "Figure 8(a): computing",
        f"{note} RV8 stands in for NBench. The means are geometric.",
        ["the loss of throughput against simulation mode"],
    )
    both = _shares(table).join(
        beside_x86.theirs("fig8a").add_prefix("x86 "), how="outer", sort=False
    )
    losses = as_bars(100 * (1 - both.reindex([*both.index.drop("mean"), "mean"])))
    grouped_bars(plot, losses.dropna())
    plot.set_ylabel("%")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    return beside_x86.judge_loss("fig8a/gu", _shares(table)["GU"].tail(1))
