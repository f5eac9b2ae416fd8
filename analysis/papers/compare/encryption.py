"""What each memory encryption engine adds on top of each design."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import new_panels, overhead_bars
from teesim.analysis.tables.points import part, with_both_spans
from teesim.analysis.tables.text import overhead_grid

NAME = "compare/encryption"
ENGINE = "mee.engine"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(with_both_spans(part(table, NAME)), ["span", "workload", "tee"], ENGINE)


def draw(table: pd.DataFrame, note: str) -> Figure:
    panels = with_both_spans(part(table, NAME)).groupby(["workload", "span"], sort=False)
    ordered = sorted(panels, key=lambda panel: str(panel[0][0]))
    figure, plots = new_panels(
        "Memory encryption on top of each design",
        f"{note} Each bar is against the same design with no engine. All phases includes creation "
        "and scrubbing.",
        len(ordered),
        columns=2,
    )
    for plot, ((workload, span), points) in zip(plots, ordered, strict=True):
        overhead_bars(plot, points, points["tee"], points[ENGINE])
        plot.set_title(f"{workload}, {span}", fontsize=10)
        plot.tick_params(axis="x", labelsize=8)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
