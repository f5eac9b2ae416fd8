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
SERIES = {NAME: "100 ticks a second", f"{NAME}.ticks": "1,000 ticks a second"}


def _with_mean(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """The paper's mean is arithmetic."""
    points = part(table, experiment).reindex(columns=["workload", "status", "overhead"])
    if (points["status"] == "ok").sum() == points["overhead"].count() == PROGRAMS:
        mean = {"workload": "mean", "status": "ok", "overhead": points["overhead"].mean()}
        points = pd.concat([points, pd.DataFrame([mean])], ignore_index=True)
    names = short_names(points["workload"])
    return points.assign(workload=names, experiment=experiment, series=SERIES[experiment])


def _points(table: pd.DataFrame) -> pd.DataFrame:
    ours = [_with_mean(table, experiment) for experiment in SERIES]
    theirs = ours[0].assign(status="ok", series="published")
    theirs["overhead"] = [
        claim.value if (claim := CLAIMS.get(f"{NAME}/{name}")) else None
        for name in theirs["workload"]
    ]
    return pd.concat([*ours, theirs], ignore_index=True).astype({"overhead": float})


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(_points(table), ["workload"], "series")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "ZION, Table I: RV8",
        f"{note} The first series is judged. The paper does not give its rate of ticks.",
    )
    overhead_bars(plot, points, points["workload"], points["series"])
    plot.set_ylabel("overhead against tee=vm")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    usual, ticking = (_with_mean(table, experiment) for experiment in SERIES)
    names = {name: name for name in usual["workload"]} | {"coremark": "dhrystone"}
    suspect = "the rate of ticks, which the paper does not give: at 1,000 a second"
    return [
        row
        for name, program in names.items()
        if f"{NAME}/{name}" in CLAIMS
        for row in judge_each(
            CLAIMS[f"{NAME}/{name}"],
            usual[usual["workload"] == program],
            {suspect: ticking[ticking["workload"] == program]},
        )
    ]
