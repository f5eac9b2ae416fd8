"""What each design costs on the same programs."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.figures import new_panels, overhead_bars
from teesim.analysis.judging import Rows
from teesim.analysis.table import overhead_grid, with_all_phases

NAME = "compare/overhead"
# A design may clear memory as the program runs, or before and after, where only one span sees it.
CLEARING = {"zeroing": "memory.zeroing_cycles", "scrubbing": "memory.scrubbing_cycles"}


def _spans(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    points = table[table["experiment"].isin([NAME, f"{NAME}.real"])]
    spans = {"the work": points, "all phases": with_all_phases(points)}
    counts = points.reindex(columns=["cycles", *CLEARING.values()]).astype(float)
    baseline = counts["cycles"] / (1 + points["overhead_total"])
    for name, counter in CLEARING.items():
        spans[name] = points.assign(overhead=counts[counter] / baseline)
    return spans


def grid(table: pd.DataFrame) -> pd.DataFrame:
    spanned = (points.assign(span=span) for span, points in _spans(table).items())
    return overhead_grid(pd.concat(spanned), ["span", "workload"], "tee")


def draw(table: pd.DataFrame, note: str) -> Figure:
    spans = _spans(table)
    figure, plots = new_panels(
        "Each design against no TEE, on one platform and with no memory encryption",
        f"{note} Nothing is hashed or verified. Zeroing and scrubbing are the design's own, in "
        "any phase, as shares of the whole run with no TEE. Short runs make them large.",
        len(spans),
        columns=1,
        height=2.2,
    )
    for plot, (span, points) in zip(plots, spans.items(), strict=True):
        overhead_bars(plot, points, points["workload"], points["tee"])
        plot.set_ylabel(span if span in CLEARING else f"overhead: {span}")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper makes a claim about it."""
    return []
