"""SERVAS's Figure 9: the chance that a tweak cache evicts at least one tweak."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.servas import CLAIMS, evictions

NAME, CHANCE = "servas/fig9", "any"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return evictions.grid(table, NAME, CHANCE)


def draw(table: pd.DataFrame, note: str) -> Figure:
    title = "SERVAS, Figure 9: the chance that at least one tweak is evicted"
    return evictions.draw(title, evictions.curves(table, NAME, CHANCE))


def _judge_order(what: str, means: pd.DataFrame) -> Rows:
    """`means` has a column for each count of `what`, and the order has to hold in every row."""
    claim = CLAIMS[f"{NAME}/{what}"]
    whole = means.reindex(columns=claim.value).dropna()
    if whole.empty:
        return []
    shown = ", ".join(f"{mean:.0%} with {count}" for count, mean in whole.mean().items())
    agrees = all(claim.holds(row) for _, row in whole.iterrows())
    return [claim.row(f"{shown} (means over 1 to {evictions.MOST_TWEAKS} tweaks)", agrees)]


def judge(table: pd.DataFrame) -> Rows:
    by_ways: dict[int, dict[int, float]] = {}
    for (entries, ways), curve in evictions.curves(table, NAME, CHANCE).items():
        by_ways.setdefault(ways, {})[entries] = curve.mean()
    means = pd.DataFrame(by_ways)
    return _judge_order("ways", means) + _judge_order("entries", means.T)
