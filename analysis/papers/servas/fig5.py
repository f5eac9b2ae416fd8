"""SERVAS's Figures 5 and 12: what the integrity tree costs programs, and what tweaks add to it."""

import statistics

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, cut_off, whole
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import new_panels, overhead_bars, short_names
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_overhead, show_overheads

NAME = "servas/fig5"
TWEAK = "mee.tweak_cycles"
STAND_INS = {
    "CoreMark": ["rv8/dhrystone"],
    "LMbench": ["micro/traps", "micro/chase", "micro/bandwidth"],
    "BEEBS": [
        f"rv8/{name}" for name in ("aes", "bigint", "miniz", "norx", "primes", "qsort", "sha512")
    ],
}
TREE, TWEAKED, ADDED = "the tree", "with tweaks", "tweaks over the tree"


def _programs(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each program and series."""
    points = pd.concat([part(table, NAME), part(table, f"{NAME}.miniz")])
    points = points.drop_duplicates(["workload", TWEAK]).set_index("workload")
    tree, tweaked = (
        points[rows][["overhead", "status"]] for rows in (points[TWEAK] == 0, points[TWEAK] > 0)
    )
    # A lower bound for the tree bounds nothing here.
    finished = tree["overhead"].where(tree["status"] == "ok").reindex(tweaked.index)
    added = tweaked.assign(overhead=(1 + tweaked["overhead"]) / (1 + finished) - 1)
    series = pd.concat({TREE: tree, TWEAKED: tweaked, ADDED: added}, names=["series"])
    return series.reset_index().rename(columns={"workload": "name"})


def _suites(programs: pd.DataFrame) -> pd.DataFrame:
    """Likewise, with the geometric mean of each suite whose stand-ins all have a value."""
    rows = []
    for suite, names in STAND_INS.items():
        for series, points in programs[programs["name"].isin(names)].groupby("series", sort=False):
            if whole(points) and len(points) == len(names):
                mean = statistics.geometric_mean(1 + points["overhead"]) - 1
                rows.append((series, suite, mean, "limit" if cut_off(points) else "ok"))
    return pd.DataFrame(rows, columns=programs.columns)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    programs = _programs(table)
    points = pd.concat([_suites(programs), programs])
    points["cell"] = show_overheads(points)
    wide = points.pivot(index="name", columns="series", values="cell")
    return wide.reindex(
        index=points["name"].unique(), columns=points["series"].unique()
    ).reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    programs = _programs(table)
    panels = {"Geometric means of the stand-ins": _suites(programs), "Each program": programs}
    panels = {title: points for title, points in panels.items() if len(points)}
    stand_ins = "; ".join(f"for {suite}, {', '.join(names)}" for suite, names in STAND_INS.items())
    figure, plots = new_panels(
        "SERVAS, Figures 5 and 12: programs under the TEC-tree",
        f"{note} Stand-ins: {stand_ins}.",
        len(panels),
        columns=1,
    )
    for plot, (title, points) in zip(plots, panels.items(), strict=True):
        overhead_bars(plot, points, short_names(points["name"]), points["series"])
        plot.set_title(title, fontsize=10)
        plot.set_ylabel("overhead; the first two against no engine")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    suites, rows = _suites(_programs(table)), []
    for _, mean in suites[suites["series"] == ADDED].iterrows():
        claim = CLAIMS[f"{NAME}/{mean['name'].lower()}"]
        agrees = claim.holds(mean["overhead"], mean["status"] == "limit")
        rows.append(claim.row(show_overhead(mean["overhead"], mean["status"]), agrees))
    return rows
