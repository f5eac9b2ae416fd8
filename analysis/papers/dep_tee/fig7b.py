"""Dep-TEE's Figure 7(b): one producer, and many consumers."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.papers.dep_tee.communication import (
    ELASTICLAVE,
    judge_capacity,
    judge_ranking,
    side_by_side,
)
from teesim.analysis.plots.figures import new_figure
from teesim.analysis.plots.messages import curves
from teesim.analysis.tables.messages import END_TO_END, PARTIES, cycles_grid, points_of

NAME = "dep-tee/fig7b"
DRAWN = (NAME, f"{NAME}.baselines", f"{NAME}.elasticlave")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return cycles_grid(points_of(table, *DRAWN), [PARTIES], END_TO_END)


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "Dep-TEE, Figure 7(b): one producer, until every consumer has read its message",
        f"{note} Sharing under keystone is in Elasticlave's style.",
    )
    curves(plot, points_of(table, *DRAWN), PARTIES, END_TO_END, ELASTICLAVE)
    plot.set_xlabel("consumers")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points, claim = points_of(table, NAME, f"{NAME}.baselines"), CLAIMS[f"{NAME}/order"]
    wide = side_by_side(points, [PARTIES], END_TO_END, claim.value)
    return judge_ranking(claim, wide, PARTIES) + judge_capacity(table, NAME, CLAIMS)
