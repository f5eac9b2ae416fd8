"""COFFER's Figure 9(b): DarkNet and SQLite in an enclave, against no TEE."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each
from teesim.analysis.claims.linux_baseline import NOT_LINUX, judged_host, naming, spans_by_host
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, published_line
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "coffer/fig9b"
# How the names of each claim's workloads begin.
WORKLOADS = {
    "darknet": "darknet",
    "sqlite": "sqlite/",
    "sqlite-reads": "sqlite/read",
    "sqlite-writes": "sqlite/fill",
}


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(spans_by_host(table, NAME), ["workload"], "span")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = spans_by_host(table, NAME)
    figure, plot = new_figure(
        "COFFER, Figure 9(b): DarkNet and SQLite in an enclave",
        f"{note} DarkNet has seeded weights. The work is judged; all phases adds creation, "
        "start-up and scrubbing. The paper's baseline is Linux, which is judged where it is drawn.",
    )
    overhead_bars(plot, points, points["workload"], points["span"])
    published_line(plot, CLAIMS[f"{NAME}/sqlite-writes"].value, "writes ≤")
    plot.set_ylabel("overhead against tee=none")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    def among(points: pd.DataFrame, start: str) -> pd.DataFrame:
        return points[points["workload"].str.startswith(start)]

    host, points = judged_host(table, NAME)
    rows = [
        row
        for name, start in WORKLOADS.items()
        for row in judge_each(
            CLAIMS[f"{NAME}/{name}"],
            among(points, start),
            {NOT_LINUX: among(part(table, NAME), start)},
        )
    ]
    return naming(host, rows)
