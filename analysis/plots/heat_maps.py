"""Charts that have x across and the series upward, and show a result as a colour."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure

from teesim.analysis.plots.charts import (
    LARGE,
    LEAST_SPAN,
    LINE_HEIGHT,
    MOST_DRAWN_CELLS,
    MOST_TICKS,
    SMALL,
    Chart,
    labels_of,
    longest_line,
)
from teesim.analysis.plots.figures import brief, is_wide, linear_below
from teesim.analysis.tables.points import is_ordered, is_overhead
from teesim.analysis.tables.text import show_overhead

LETTERS_A_CELL, LETTERS_FOR_THE_SCALE = 6, 10


def _cell_text(measure: str, height: float, status: str) -> str:
    if is_overhead(measure):
        return show_overhead(height, status)
    return "≥ " * (status == "limit") + brief(measure, height, digits=3)


def _steps(points: pd.DataFrame, axes: tuple[str, ...]) -> tuple[np.ndarray, list[str], bool]:
    """Each point's row or column, their labels, and whether those are numbers."""
    labels, numeric = labels_of(points, axes), len(axes) == 1 and is_ordered(points[axes[0]])
    order = pd.Index((labels[points[axes[0]].sort_values().index] if numeric else labels).unique())
    return order.get_indexer(pd.Index(labels)), list(order), numeric


def _norm(chart: Chart) -> Normalize:
    heights = chart.points["height"].dropna()
    low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
    high = max(high, low + LEAST_SPAN * (1 if is_overhead(chart.measure) else abs(low) or 1))
    log = chart.log("y")
    if not (is_wide(chart.measure, heights) if log is None else log):
        return Normalize(low, high)
    linear = linear_below(chart.measure, heights)
    return SymLogNorm(linear, vmin=low, vmax=high) if linear else LogNorm(low, high)


def _ticks(axis: Axis, labels: list[str], numeric: bool) -> None:
    """Some numbers can be left out, but no name."""
    every = math.ceil(len(labels) / MOST_TICKS) if numeric else 1
    axis.set_ticks(range(0, len(labels), every), labels[::every], parse_math=False)


def _mark(plot: Axes, points: pd.DataFrame, marker: str) -> None:
    look: dict[str, Any] = {"color": "grey", "fillstyle": "none", "scalex": False, "scaley": False}
    plot.plot(points["column"], points["row"], marker, ms=4, **look)


def heat_maps(chart: Chart) -> Figure:
    points, norm = chart.points, _norm(chart)
    points["column"], across, numbers_across = _steps(points, chart.plot.x)
    points["row"], up, numbers_up = _steps(points, chart.plot.series)
    beside = longest_line(up) + LETTERS_FOR_THE_SCALE
    wanted = LETTERS_A_CELL * min(len(across), MOST_TICKS)
    count = points["panel"].nunique()
    chart.lay_out(count, wanted + beside // min(count, 3))
    chart.width_taken = beside
    has_room = len(up) <= MOST_TICKS and LETTERS_A_CELL * len(across) <= chart.room + 4
    taller = chart.room_below(across) + (0 if numbers_up else LINE_HEIGHT * max(len(up) - 10, 0))
    keys = [key for key in chart.marks() if key.get_marker() == "x" or not has_room]
    figure, panels = chart.panels(points["panel"], keys, taller)
    for plot, own in panels:
        grid = np.full((len(up), len(across)), np.nan)
        grid[own["row"], own["column"]] = own["height"]
        mesh = plot.pcolormesh(range(len(across)), range(len(up)), grid, norm=norm, cmap="cividis")
        mesh.set_rasterized(grid.size > MOST_DRAWN_CELLS)
        _mark(plot, own[own["height"].isna()], "x")
        _mark(plot, own[(own["status"] == "limit") & (not has_room)], "^")
        for _, point in own.dropna(subset="height").iterrows() if has_room else ():
            text = _cell_text(chart.measure, point["height"], point["status"])
            colour = "white" if norm(point["height"]) < 0.55 else "black"
            look = {"ha": "center", "va": "center", "color": colour, "size": SMALL - 1}
            plot.text(point["column"], point["row"], text, look)
        _ticks(plot.xaxis, across, numbers_across)
        _ticks(plot.yaxis, up, numbers_up)
        chart.slant(plot)
        plot.grid(False)
    chart.name_axes(panels, chart.label("x"), chart.label("series"))
    bar = figure.colorbar(mesh, ax=[plot for plot, _ in panels], aspect=30, pad=0.02)
    bar.set_label(chart.label("y"), fontsize=LARGE, parse_math=False)
    bar.ax.yaxis.set_major_formatter(lambda value, _: brief(chart.measure, value))
    bar.ax.tick_params(labelsize=SMALL)
    bar.ax.tick_params(which="minor", labelright=False)
    return figure
