"""HyperEnclave's Figure 8(d): Redis's latency against its throughput."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import beside_x86

NAME = "hyperenclave/fig8d"
RATE, ACHIEVED, LATENCY = "param.rate", "requests_per_second", "latency_mean_us"


def _points(table: pd.DataFrame) -> pd.DataFrame:
    points = beside_x86.with_columns(table, NAME, [RATE, ACHIEVED, LATENCY])
    points = points.replace({"mode": {"SIM": "baseline"}})
    peak = points[ACHIEVED][points["mode"] == "baseline"].max()
    return points.assign(share=points[ACHIEVED] / peak).dropna(subset="share")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    points = _points(table)
    shown = points[[RATE, ACHIEVED, LATENCY]].map("{:,.0f}".format)
    return (
        points[["mode"]].join(shown).assign(**{"of the peak": points["share"].map("{:.1%}".format)})
    )


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = beside_x86.panels(
        "Figure 8(d): Redis under YCSB A",
        f"{note} {beside_x86.BASELINE} Rates that "
        "the server cannot keep up are left out, since their queues only grow.",
    )
    points = _points(table).rename(columns={LATENCY: "latency"})
    kept_up = points[points[ACHIEVED] >= 0.95 * points[RATE]].sort_values("share")
    published = {mode: pd.DataFrame(curve) for mode, curve in beside_x86.X86["fig8d"].items()}
    simulated = {str(mode): curve for mode, curve in kept_up.groupby("mode")}
    for plot, curves in zip(plots, (simulated, published), strict=True):
        for mode, curve in curves.items():
            style = {"marker": "o", "color": beside_x86.COLOUR[mode], "label": mode}
            plot.plot(100 * curve["share"], curve["latency"], **style)
        plot.set(xlabel="% of the baseline's peak throughput", ylabel="mean latency in µs")
        plot.set(xlim=(0, 105), ylim=(0, None))
        if plot.lines:
            plot.legend(frameon=False, fontsize=8)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """At a rate of 0, each connection sends as soon as it is answered."""
    points = _points(table)
    if not (points[RATE] == 0).any():
        return []
    peaks = points.groupby("mode")["share"].max().reindex(["HU", "GU"])
    rows = [
        row
        for mode in peaks.index
        for row in beside_x86.judge_loss(f"fig8d/{mode.lower()}", peaks[[mode]])
    ]
    return rows + beside_x86.judge_ranking("fig8d/order", (1 - peaks).to_dict(), ".1%")
