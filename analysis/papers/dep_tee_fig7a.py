"""Dep-TEE's Figure 7(a): many pairs of enclaves at once."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import messages
from teesim.analysis.claims import published
from teesim.analysis.figures import new_figure
from teesim.analysis.judging import Rows
from teesim.analysis.messages import PARTIES, TRANSFER

NAME = "dep-tee/fig7a"
DRAWN = (NAME, f"{NAME}.baselines", f"{NAME}.elasticlave")
CLAIMS = published("dep-tee")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return messages.cycles_grid(messages.points_of(table, *DRAWN), [PARTIES], TRANSFER)


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "Dep-TEE, Figure 7(a): the transfers of all pairs together",
        f"{note} Writing and reading the data, and switching, are left out. Sharing under keystone "
        "is in Elasticlave's style.",
    )
    messages.curves(plot, messages.points_of(table, *DRAWN), PARTIES, TRANSFER)
    plot.set_xlabel("pairs")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points, claim = messages.points_of(table, NAME, f"{NAME}.baselines"), CLAIMS[f"{NAME}/copy"]
    wide, rows = messages.side_by_side(points, [PARTIES], TRANSFER, ["shared", "copy"]), []
    if len(wide):
        best = (wide["copy"] / wide["shared"]).max()
        rows = [claim.judged(best, f"up to {messages.show_factor(best)}")]
    return rows + messages.judge_capacity(table, NAME, CLAIMS)
