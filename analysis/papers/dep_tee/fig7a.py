"""Dep-TEE's Figure 7(a): many pairs of enclaves at once."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.papers.dep_tee.communication import (
    ELASTICLAVE,
    judge_capacity,
    show_factor,
    side_by_side,
)
from teesim.analysis.plots.figures import new_figure
from teesim.analysis.plots.messages import curves
from teesim.analysis.tables.messages import PARTIES, TRANSFER, cycles_grid, points_of

NAME = "dep-tee/fig7a"
DRAWN = (NAME, f"{NAME}.baselines", f"{NAME}.elasticlave")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return cycles_grid(points_of(table, *DRAWN), [PARTIES], TRANSFER)


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "Dep-TEE, Figure 7(a): the transfers of all pairs together",
        f"{note} Writing and reading the data, and switching, are left out. Sharing under keystone "
        "is in Elasticlave's style.",
    )
    curves(plot, points_of(table, *DRAWN), PARTIES, TRANSFER, ELASTICLAVE)
    plot.set_xlabel("pairs")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points, claim = points_of(table, NAME, f"{NAME}.baselines"), CLAIMS[f"{NAME}/copy"]
    wide, rows = side_by_side(points, [PARTIES], TRANSFER, ["shared", "copy"]), []
    if len(wide):
        best = (wide["copy"] / wide["shared"]).max()
        rows = [claim.judged(best, f"up to {show_factor(best)}")]
    return rows + judge_capacity(table, NAME, CLAIMS)
