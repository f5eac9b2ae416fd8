"""Dep-TEE's Figure 7(b): one producer, and many consumers."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import messages
from teesim.analysis.claims import published
from teesim.analysis.figures import new_figure
from teesim.analysis.judging import Rows
from teesim.analysis.messages import END_TO_END, PARTIES

NAME = "dep-tee/fig7b"
DRAWN = (NAME, f"{NAME}.baselines", f"{NAME}.elasticlave")
CLAIMS = published("dep-tee")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return messages.cycles_grid(messages.points_of(table, *DRAWN), [PARTIES], END_TO_END)


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "Dep-TEE, Figure 7(b): one producer, until every consumer has read its message",
        f"{note} Sharing under keystone is in Elasticlave's style.",
    )
    messages.curves(plot, messages.points_of(table, *DRAWN), PARTIES, END_TO_END)
    plot.set_xlabel("consumers")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points, claim = messages.points_of(table, NAME, f"{NAME}.baselines"), CLAIMS[f"{NAME}/order"]
    wide = messages.side_by_side(points, [PARTIES], END_TO_END, claim.value)
    return messages.judge_ranking(claim, wide, PARTIES) + messages.judge_capacity(
        table, NAME, CLAIMS
    )
