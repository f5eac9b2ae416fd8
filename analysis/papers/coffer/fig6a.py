"""COFFER's Figure 6(a): an enclave's CPU time, as more are alive at once."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, published_line
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "coffer/fig6a"
FULL_SIZE = f"{NAME}.full-size"


def _points(table: pd.DataFrame, experiment: str = NAME) -> pd.DataFrame:
    """Each point twice: for its mean enclave, and for its slowest."""
    mean = part(table, experiment)
    times = mean.reindex(columns=["enclaves.most_cpu_cycles", "enclaves.mean_cpu_cycles"])
    slowest = (1 + mean["overhead"]) * times.iloc[:, 0] / times.iloc[:, 1] - 1
    both = [mean.assign(which="mean"), mean.assign(which="slowest", overhead=slowest)]
    return pd.concat(both, ignore_index=True)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    points = pd.concat([_points(table), _points(table, FULL_SIZE)])
    return overhead_grid(points, ["args", "enclaves"], "which")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "COFFER, Figure 6(a): CPU time of sha512 in each enclave, with all of them alive at once",
        f"{note} The work is scaled down: each enclave hashes {points['args'].iloc[0]} pieces of "
        "64 bytes, and each of the paper's 1000000.",
    )
    overhead_bars(plot, points, points["enclaves"].map("{:,.0f}".format), points["which"])
    published_line(plot, CLAIMS[f"{NAME}/mean"].value, "within")
    plot.set(xlabel="enclaves", ylabel="overhead against one enclave alone")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    points, full_size = _points(table), _points(table, FULL_SIZE)
    suspect = "the work is scaled down: at full size, with fewer enclaves"
    return [
        row
        for which in ("mean", "slowest")
        for row in judge_each(
            CLAIMS[f"{NAME}/{which}"],
            points[points["which"] == which],
            {suspect: full_size[full_size["which"] == which]},
            axis="enclaves",
        )
    ]
