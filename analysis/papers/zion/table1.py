"""ZION's Table I: RV8 in a confidential guest, against a normal one."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each
from teesim.analysis.papers.zion import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, short_names
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "zion/table1"
PROGRAMS = 8


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's mean is arithmetic."""
    points = part(table, NAME).reindex(columns=["workload", "status", "overhead"])
    if (points["status"] == "ok").sum() == points["overhead"].count() == PROGRAMS:
        mean = {"workload": "mean", "status": "ok", "overhead": points["overhead"].mean()}
        points = pd.concat([points, pd.DataFrame([mean])], ignore_index=True)
    names = short_names(points["workload"])
    return points.assign(workload=names, experiment=NAME, series="simulated")


def _points(table: pd.DataFrame) -> pd.DataFrame:
    ours = _with_mean(table)
    theirs = ours.assign(status="ok", series="published")
    theirs["overhead"] = [
        claim.value if (claim := CLAIMS.get(f"{NAME}/{name}")) else None
        for name in theirs["workload"]
    ]
    return pd.concat([ours, theirs], ignore_index=True).astype({"overhead": float})


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(_points(table), ["workload"], "series")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "ZION, Table I: RV8",
        f"{note} Debian's Linux ticks 250 times a second. The paper does not give its rate.",
    )
    overhead_bars(plot, points, points["workload"], points["series"])
    plot.set_ylabel("overhead against tee=vm")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points = _with_mean(table)
    names = {name: name for name in points["workload"]} | {"coremark": "dhrystone"}
    return [
        row
        for name, program in names.items()
        if f"{NAME}/{name}" in CLAIMS
        for row in judge_each(CLAIMS[f"{NAME}/{name}"], points[points["workload"] == program], {})
    ]
