"""How each design's cost and capacity move with the number of enclaves, and with fragmentation."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import axis_labels, new_panels, overhead_bars
from teesim.analysis.tables.means import over_seeds
from teesim.analysis.tables.points import INTERVAL, part
from teesim.analysis.tables.text import overhead_grid

NAME = "compare/scaling"
# Each one's axis, and what its overhead is of.
PARTS = {
    NAME: ("enclaves", "CPU time of each, against one alone"),
    f"{NAME}.fragmentation": ("memory.fragmentation", "random accesses, against no TEE"),
}


def _points(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """One with a single seed has no interval."""
    points = over_seeds(part(table, name))
    return points.assign(case=axis_labels(points, [PARTS[name][0]], named=True))


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(pd.concat(_points(table, name) for name in PARTS), ["case"], "tee")


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = new_panels(
        "Each design, as enclaves multiply and as memory fragments",
        f"{note} No memory is encrypted. A design that cannot run a point is marked unsupported. "
        "Fragmented points are means over random placements, with 95% intervals.",
        len(PARTS),
        columns=1,
    )
    for plot, (name, (_, measure)) in zip(plots, PARTS.items(), strict=True):
        points = _points(table, name)
        mean, interval = points["overhead"], points["overhead" + INTERVAL]
        whiskers = pd.DataFrame({"min": mean - interval, "max": mean + interval})
        overhead_bars(plot, points, points["case"], points["tee"], whiskers)
        plot.set_ylabel(measure)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
