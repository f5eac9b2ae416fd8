"""Which mechanism wins at which size of message, with and without using the data."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import new_panels
from teesim.analysis.plots.messages import curves
from teesim.analysis.tables.messages import END_TO_END, SIZE, TRANSFER, cycles_grid, points_of

NAME = "compare/communication"
SPANS = {"transfer": TRANSFER, "end to end": END_TO_END}


def _points(table: pd.DataFrame) -> pd.DataFrame:
    return points_of(table, NAME).drop(columns="tee", errors="ignore")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    grids = {
        span: cycles_grid(_points(table), ["harts", SIZE], metric) for span, metric in SPANS.items()
    }
    return pd.concat(grids, names=["cycles"]).reset_index(level=0).reset_index(drop=True)


def draw(table: pd.DataFrame, note: str) -> Figure:
    by_harts = _points(table).groupby("harts")
    figure, plots = new_panels(
        "A producer and a consumer, by mechanism",
        f"{note} End to end adds writing and reading the data, and switching. "
        "AES-GCM is in software.",
        len(SPANS) * len(by_harts),
        columns=len(SPANS),
    )
    panels = [(harts, points, span) for harts, points in by_harts for span in SPANS]
    for plot, (harts, points, span) in zip(plots, panels, strict=True):
        curves(plot, points, SIZE, SPANS[span])
        plot.set_title(f"{span}, harts={harts:g}", fontsize=10)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
