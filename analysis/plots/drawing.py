"""The figure of a table: the one that a [plot] asks for, or else the one that suits its axes."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots.arranging import chart_of
from teesim.analysis.plots.bars import bars
from teesim.analysis.plots.charts import MOST_PANELS
from teesim.analysis.plots.distributions import distributions
from teesim.analysis.plots.heat_maps import heat_maps
from teesim.analysis.plots.lines import dots, lines
from teesim.analysis.plots.stacks import stacks
from teesim.experiments.plots import Plot

_KINDS = {
    "lines": lines,
    "bars": bars,
    "stacks": stacks,
    "heat map": heat_maps,
    "distribution": distributions,
}


def draw(
    table: pd.DataFrame, plot: Plot, title: str = "", note: str = "", metric: str | None = None
) -> Figure:
    """`metric` is the experiment's. Raises InputError if the table lacks a column."""
    chart = chart_of(table, plot, metric, title, note)
    if chart.points["panel"].nunique() > MOST_PANELS:
        return dots(chart)
    return _KINDS[str(chart.plot.kind)](chart)
