"""Curves of the workloads in which enclaves communicate."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from teesim.analysis.plots.figures import COLOURS
from teesim.analysis.tables.messages import MECHANISM, SIZE, series_of
from teesim.analysis.tables.text import show_axis

COLOUR = dict(zip(["shared", "remap", "copy", "copy-encrypt"], COLOURS, strict=False))
TICKS_APART = 1.15  # as a ratio, so that their labels do not run together


def curves(
    plot: Axes, points: pd.DataFrame, axis: str, metric: str, colours: Mapping[str, str] = {}
) -> None:
    """On logarithmic scales. A cross marks where a design first refuses.
    A series has its mechanism's colour, unless `colours` gives it another."""
    for name, tried in points.groupby(series_of(points), sort=False):
        ran = tried.dropna(subset=metric).sort_values(axis)
        colour = colours.get(str(name), COLOUR[tried[MECHANISM].iloc[0]])
        plot.plot(ran[axis], ran[metric], marker="o", markersize=4, color=colour, label=name)
        refused = tried[axis][tried["status"] == "unsupported"]
        if len(ran) and len(refused):
            plot.plot(refused.min(), ran[metric].iloc[-1], "x", color=colour)
    keys, _ = plot.get_legend_handles_labels()
    if (points["status"] == "unsupported").any():
        keys.append(Line2D([], [], color="#444444", marker="x", linestyle="", label="refused"))
    if points[metric].notna().any():
        plot.set(xscale="log", yscale="log")
        plot.legend(handles=keys, frameon=False, fontsize=8)
    ticks: list[float] = []
    for value in sorted(set(points[axis])):
        if not ticks or value >= ticks[-1] * TICKS_APART:
            ticks.append(value)
    plot.set_xticks(ticks, [show_axis(axis, tick) for tick in ticks], fontsize=8)
    plot.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    plot.tick_params(axis="x", rotation=45 if axis == SIZE else 0)
    plot.set(xlabel=axis, ylabel=metric)
