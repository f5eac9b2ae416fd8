"""Dep-TEE's Figure 2: where the cycles go when a producer hands a message to a consumer."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.papers.dep_tee.communication import judge_ranking, side_by_side
from teesim.analysis.plots.figures import COLOURS, new_figure, side_legend
from teesim.analysis.tables.messages import END_TO_END, MECHANISM, SIZE, TRANSFER, points_of
from teesim.analysis.tables.text import show_axis
from teesim.measure.collectors.communication import ACTIVITIES

NAME = "dep-tee/fig2"
CLAIM = CLAIMS[f"{NAME}/order"]


def _shares(table: pd.DataFrame) -> pd.DataFrame:
    points = points_of(table, NAME).dropna(subset=TRANSFER)
    return points.reindex(
        columns=[SIZE, MECHANISM, TRANSFER, END_TO_END, *(f"{name}_share" for name in ACTIVITIES)]
    )


def grid(table: pd.DataFrame) -> pd.DataFrame:
    points = _shares(table)
    shown = {
        SIZE: points[SIZE].map(lambda size: show_axis(SIZE, size)),
        MECHANISM: points[MECHANISM],
    }
    shown |= {name: points[name].map("{:,.0f}".format) for name in (TRANSFER, END_TO_END)}
    shown |= {name: points[f"{name}_share"].map("{:.1%}".format) for name in ACTIVITIES}
    return pd.DataFrame(shown)


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _shares(table)
    figure, plot = new_figure(
        "Dep-TEE, Figure 2: a producer and a consumer, by mechanism",
        f"{note} Above each bar are its cycles end to end. AES-GCM is in software.",
    )
    labels = [f"{show_axis(SIZE, size)} {name}" for size, name in points[[SIZE, MECHANISM]].values]
    below = pd.Series(0.0, index=points.index)
    for name, colour in zip(ACTIVITIES, COLOURS, strict=True):
        plot.bar(labels, points[f"{name}_share"], bottom=below, color=colour, label=name)
        below = below + points[f"{name}_share"]
    for label, cycles in zip(labels, points[END_TO_END], strict=True):
        plot.annotate(f"{cycles:,.0f}", (label, 1.01), ha="center", fontsize=6)
    plot.set_xticks(labels, labels, rotation=40, ha="right", fontsize=8)
    plot.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    plot.set_ylabel("share of the cycles")
    side_legend(plot, plot.get_legend_handles_labels()[0][::-1])
    return figure


def judge(table: pd.DataFrame) -> Rows:
    wide = side_by_side(points_of(table, NAME), [SIZE], TRANSFER, CLAIM.value)
    return judge_ranking(CLAIM, wide, SIZE)
