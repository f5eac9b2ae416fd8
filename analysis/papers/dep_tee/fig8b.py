"""Dep-TEE's Figure 8(b): what SPMP costs Redis."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "dep-tee/fig8b"
TEST = "param.tests"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(part(table, NAME).assign(column="overhead"), [TEST], "column")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = part(table, NAME)
    figure, plot = new_figure(
        "Dep-TEE, Figure 8(b): Redis, by redis-benchmark's test",
        f"{note} It compares the time for the same requests, in whole milliseconds.",
    )
    overhead_bars(plot, points, points[TEST], pd.Series("", index=points.index))
    plot.set_ylabel("overhead against tee=penglai")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    return judge_each(CLAIMS[f"{NAME}/overhead"], part(table, NAME), axis=TEST)
