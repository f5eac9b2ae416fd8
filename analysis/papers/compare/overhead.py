"""What each design costs on the same programs."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import new_panels, overhead_bars
from teesim.analysis.tables.text import overhead_grid

NAME = "compare/overhead"
# A design may clear memory as the program runs, or before and after, which only one overhead sees.
SPANS = {
    "the work": "overhead",
    "all phases": "overhead_total",
    "of which zeroing": "overhead_zeroing",
    "of which scrubbing": "overhead_scrubbing",
}


def _spans(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    points = table[table["experiment"].isin([NAME, f"{NAME}.real"])]
    return {span: points.assign(overhead=points[column]) for span, column in SPANS.items()}


def grid(table: pd.DataFrame) -> pd.DataFrame:
    spanned = (points.assign(span=span) for span, points in _spans(table).items())
    return overhead_grid(pd.concat(spanned), ["span", "workload"], "tee")


def draw(table: pd.DataFrame, note: str) -> Figure:
    spans = _spans(table)
    figure, plots = new_panels(
        "Each design against no TEE, on one platform and with no memory encryption",
        f"{note} Nothing is hashed or verified. The runs are short, so scrubbing weighs much.",
        len(spans),
        columns=1,
        height=2.2,
    )
    for plot, (span, points) in zip(plots, spans.items(), strict=True):
        overhead_bars(plot, points, points["workload"], points["tee"])
        plot.set_ylabel(span)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
