"""SERVAS's Figure 11: the chance that a tweak cache evicts a given tweak."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.servas import CLAIMS, evictions

NAME, CHANCE = "servas/fig11", "given"
TWEAKS_EACH = 6
ENCLAVES = {(32, 2): 2, (128, 4): 11}  # by entries and ways


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return evictions.grid(table, NAME, CHANCE)


def draw(table: pd.DataFrame, note: str) -> Figure:
    title = "SERVAS, Figure 11: the chance that a given tweak is evicted"
    return evictions.draw(title, evictions.curves(table, NAME, CHANCE))


def judge(table: pd.DataFrame) -> Rows:
    rows = []
    for cache, curve in evictions.curves(table, NAME, CHANCE).items():
        if enclaves := ENCLAVES.get(cache):
            claim, chance = CLAIMS[f"{NAME}/{enclaves}-enclaves"], curve[enclaves * TWEAKS_EACH]
            rows.append(claim.row(f"{chance:.1%}", claim.holds(chance)))
    return rows
