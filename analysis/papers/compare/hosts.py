"""Our runtime with no TEE, against a process of Linux."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import axis_labels, new_figure, overhead_bars
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "compare/hosts"


def _points(table: pd.DataFrame) -> pd.DataFrame:
    points = part(table, NAME)
    return points.assign(pages=axis_labels(points, ["runtime.pages"], named=True))


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(_points(table), ["workload"], "pages")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure("The runtime with no TEE, against a process of Linux", note)
    overhead_bars(plot, points, points["workload"], points["pages"])
    plot.set_ylabel("the work, against Linux's")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
