"""Charts of bars, in groups with one for each series."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots.charts import AT_A_LIMIT, MOST_PANELS, Chart, labels_of
from teesim.analysis.plots.figures import bar_keys, placed_bars, wrapped
from teesim.analysis.plots.lines import dots

GROUPS_A_PANEL = 20


def bars(chart: Chart) -> Figure:
    """Groups that one panel has no room for go on in the next."""
    points, series = chart.points, list(chart.points["series"].unique())
    labels = points["group"] = labels_of(points, chart.plot.x).map(lambda x: wrapped(x, 40))
    lines = max(label.count("\n") + 1 for label in labels)
    groups = min(labels.nunique(), max(GROUPS_A_PANEL // lines, 1))
    pages = points["panel"] + (pd.factorize(labels)[0] // groups).astype(str)
    chart.lay_out(pages.nunique(), groups * max(len(series) + 1, 3 * lines))
    if pages.nunique() > chart.columns * MOST_PANELS // 4:
        return dots(chart)
    keys = bar_keys(points, series, AT_A_LIMIT)
    figure, panels = chart.panels(pages, keys, chart.room_below(list(labels.unique()[:groups])))
    for plot, own in panels:
        positions = placed_bars(plot, own, series)
        spread = own.dropna(subset="low")
        plot.vlines(positions[spread.index], spread["low"], spread["high"], "black", lw=1)
        chart.slant(plot)
    chart.scale(panels, from_zero=True)
    return figure
