"""Dep-TEE's Figure 8(a): what SPMP costs RV8."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, short_names
from teesim.analysis.tables.points import part, with_both_spans
from teesim.analysis.tables.text import overhead_grid

NAME = "dep-tee/fig8a"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(with_both_spans(part(table, NAME)), ["workload"], "span")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = with_both_spans(part(table, NAME))
    figure, plot = new_figure(
        "Dep-TEE, Figure 8(a): RV8",
        f"{note} The work is judged. The model checks SPMP beside PMP, in no time of its own.",
    )
    overhead_bars(plot, points, short_names(points["workload"]), points["span"])
    plot.set_ylabel("overhead against tee=penglai")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    return judge_each(CLAIMS[f"{NAME}/overhead"], part(table, NAME))
