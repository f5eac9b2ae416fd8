"""The figure of a sweep that has none of its own: the plot that suits its axes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teesim.analysis.plots.figures import (
    COLOURS,
    MARKERS,
    MOST_GROUPS,
    PAPER_WIDTH,
    axis_labels,
    brief,
    colours_for,
    grouped_bars,
    legend_beside,
    new_panels,
    scale_for,
    wrapped,
)
from teesim.analysis.tables.means import INTERVAL, has_repeats, over_seeds
from teesim.analysis.tables.points import finished, is_ordered, is_overhead, varied_axes
from teesim.analysis.tables.text import show_overhead

MOST_PANELS, MOST_TICKS, MOST_DRAWN_CELLS = 48, 12, 1000
LEAST_FOR_A_LINE, GROUPS_A_PANEL = 3, 20
LEAST_SPAN = 0.01  # of an overhead's scale, so that noise is not drawn large


@dataclass
class _Chart:
    points: pd.DataFrame  # with a `height` and its `interval`
    measure: str
    title: str
    notes: list[str] = field(default_factory=list)

    def panels(
        self, names: pd.Series, columns: int = 3, height: float = 2.4
    ) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
        """One for each of the points' `names`, which is its title if it is text."""
        parts = list(self.points.groupby(names, sort=False))
        columns = min(columns, 2) if len(parts) in (2, 4) else columns
        room = 90 // min(columns, len(parts))
        titles = [
            "\n".join(wrapped(each, room) for each in name.split(", "))
            if isinstance(name, str)
            else ""
            for name, _ in parts
        ]
        height = max(height, 3 * (len(parts) == 1)) + 0.14 * max(x.count("\n") for x in titles)
        note = " ".join(self.notes)
        figure, plots = new_panels(self.title, note, len(parts), columns, PAPER_WIDTH, height)
        for plot, title in zip(plots, titles, strict=True):
            plot.set_title(title, fontsize=8, parse_math=False)
            plot.tick_params(labelsize=8)
        return figure, [(plot, part) for plot, (_, part) in zip(plots, parts, strict=True)]

    def scale(self, plots: list[Axes], from_zero: bool = False) -> None:
        """One for all the panels."""
        heights = self.points["height"]
        for plot in plots[1:]:
            plot.sharey(plots[0])
        for plot in plots:
            if is_overhead(self.measure) and heights.notna().any():
                plot.update_datalim([(0, heights.min() + LEAST_SPAN)], updatex=False)
            plot.set_ymargin(0.12)
            scale_for(plot, self.measure, heights, from_zero)
            plot.set_ylabel(self.measure if _is_leftmost(plot) else "")


def _labels(points: pd.DataFrame, axes: list[str], named: bool = False) -> pd.Series:
    return pd.Series(axis_labels(points, axes, named), points.index)


def _series_among(points: pd.DataFrame, axes: list[str]) -> list[str]:
    """The design alone, so that it keeps its colour; or the last axes, while the colours last."""
    if "tee" in axes:
        return ["tee"]
    series: list[str] = []
    for axis in reversed(axes):
        if math.prod(points[each].nunique() for each in [axis, *series]) <= len(COLOURS):
            series.insert(0, axis)
    return series


def _ticks(
    set_ticks: Callable[..., object], axis: str, values: list[float], at: list[float]
) -> None:
    every = math.ceil(len(values) / MOST_TICKS)
    labels = axis_labels(pd.DataFrame({axis: values[::every]}), [axis], named=False)
    set_ticks(at[::every], labels)


def _slant(plot: Axes, room: int) -> None:
    """`room` is how many characters fit along the plot."""
    labels = plot.get_xticklabels()
    if len(labels) * max(len(each.get_text()) + 1 for each in labels) > room:
        for each in labels:
            each.set(rotation=45, ha="right", rotation_mode="anchor")


def _is_leftmost(plot: Axes) -> bool:
    return bool((place := plot.get_subplotspec()) and place.is_first_col())


def _dots(chart: _Chart) -> Figure:
    """For more points than panels can hold."""
    chart.notes.append(f"The {len(chart.points):,} points are in the order of the table.")
    figure, ((plot, points),) = chart.panels(_labels(chart.points, []))
    points = points.assign(point=range(1, len(points) + 1))
    keys = _curves(plot, points, "point", _labels(points, ["tee"] * ("tee" in points), True), "")
    plot.set_xlabel("point")
    chart.scale([plot])
    legend_beside(figure, _keys(points, keys))
    return figure


def _bars(chart: _Chart, axes: list[str]) -> Figure:
    series = _series_among(chart.points, axes if axes == ["tee"] or "tee" in axes else axes[1:])
    groups = [axis for axis in axes if axis not in series]
    labels = _labels(chart.points, groups).map(lambda label: wrapped(label, 40))
    room = max(GROUPS_A_PANEL // max(label.count("\n") + 1 for label in labels), 1)
    pages = pd.Series(pd.factorize(labels)[0] // room, labels.index)
    if pages.max() >= MOST_PANELS // 4:
        return _dots(chart)
    longest = max(len(line) for label in labels for line in label.split("\n"))
    figure, panels = chart.panels(pages, columns=1, height=2.4 + 0.04 * longest)
    names = _labels(chart.points, series, named=True)
    for plot, points in panels:
        bars = points[["height", "status"]].assign(group=labels, series=names)
        positions = grouped_bars(plot, bars, all_series=list(names.unique()))
        plot.errorbar(positions, points["height"], points["interval"], fmt="none", ecolor="black")
        _slant(plot, 80)
        plot.set_xlabel(wrapped(", ".join(groups), 60))
    chart.scale([plot for plot, _ in panels], from_zero=True)
    return figure


def _numeric_x(plot: Axes, axis: str, values: list[float]) -> None:
    """Logarithmic if the values are nearer to even steps that way."""
    positive = np.array([each for each in values if each > 0], dtype=float)
    steps, factors = np.diff(positive), np.diff(np.log(positive))
    if len(steps) > 1 and factors.std() / factors.mean() < steps.std() / steps.mean():
        plot.set_xscale("symlog", linthresh=positive[0], linscale=0.3)
    _ticks(plot.set_xticks, axis, values, values)
    plot.set_xticks([], minor=True)
    plot.update_datalim([(values[0], 0), (values[-1], 0)], updatey=False)
    plot.autoscale_view()
    plot.set_xlabel(axis)


def _curves(
    plot: Axes, points: pd.DataFrame, x: str, names: pd.Series, style: str = "-"
) -> list[Line2D]:
    """One for each of the series that `names` has, in any panel."""
    keys = []
    for index, (name, colour) in enumerate(colours_for(list(names.unique())).items()):
        own = points[names[points.index] == name].sort_values(x)
        marker = MARKERS[index % len(MARKERS)] if len(own) <= MOST_GROUPS else "."
        look: dict[str, Any] = {"color": colour, "rasterized": len(own) > MOST_DRAWN_CELLS}
        keys += plot.plot(own[x], own["height"], ls=style, marker=marker, ms=4, **look)
        spread = own.dropna(subset="interval")
        low, high = (spread["height"] + sign * spread["interval"] for sign in (-1, 1))
        plot.vlines(spread[x], low, high, color=colour)
        bounds, lacking = own[own["status"] == "limit"], own[own["height"].isna()]
        plot.plot(bounds[x], bounds["height"], "^", fillstyle="none", ms=10, **look)
        foot, upward = [0.02 * (index + 1)] * len(lacking), plot.get_xaxis_transform()
        plot.plot(lacking[x], foot, "x", transform=upward, **look)
        keys[-1].set_label(name)
    return keys


def _keys(points: pd.DataFrame, curves: list[Line2D]) -> list[Line2D]:
    marks = {"a lower bound": ("^", points["status"] == "limit")}
    marks["no value"] = ("x", points["height"].isna())
    return [each for each in curves if each.get_label()] + [
        Line2D([], [], c="grey", marker=marker, fillstyle="none", ls="", label=label)
        for label, (marker, where) in marks.items()
        if where.any()
    ]


def _lines(chart: _Chart, x: str, others: list[str]) -> Figure:
    series = _series_among(chart.points, others)
    titles = _labels(chart.points, [axis for axis in others if axis not in series], named=True)
    if titles.nunique() > MOST_PANELS:
        return _dots(chart)
    figure, panels = chart.panels(titles)
    names = _labels(chart.points, series, named=True)
    for plot, points in panels:
        keys = _curves(plot, points, x, names)
        _numeric_x(plot, x, sorted(chart.points[x].unique()))
        _slant(plot, 70 // min(len(panels), 3))
    chart.scale([plot for plot, _ in panels])
    legend_beside(figure, _keys(chart.points, keys))
    return figure


def _cell_text(measure: str, height: float, status: str) -> str:
    if pd.isna(height):
        return "no value" if status in ("ok", "limit") else status
    if is_overhead(measure):
        return show_overhead(height, status)
    return "≥ " * (status == "limit") + brief(measure, height, digits=3)


def _heat_maps(chart: _Chart, x: str, y: str, others: list[str]) -> Figure:
    if (titles := _labels(chart.points, others, named=True)).nunique() > MOST_PANELS:
        return _dots(chart)
    figure, panels = chart.panels(titles)
    heights = chart.points["height"].dropna()
    low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
    floor = LEAST_SPAN if is_overhead(chart.measure) else 1
    high = max(high, low + floor)
    wide = high > 100 * max(low, floor)
    norm = SymLogNorm(floor, vmin=low, vmax=high) if wide else Normalize(low, high)
    across, up = (sorted(chart.points[axis].unique()) for axis in (x, y))
    has_room = max(len(up), len(across) * min(len(panels), 3)) <= MOST_TICKS  # for cells' text
    for plot, points in panels:
        grid = points.pivot(index=y, columns=x, values="height").reindex(index=up, columns=across)
        mesh = plot.pcolormesh(range(len(across)), range(len(up)), grid, norm=norm, cmap="cividis")
        mesh.set_rasterized(grid.size > MOST_DRAWN_CELLS)
        if has_room:
            for _, point in points.iterrows():
                dark = pd.notna(point["height"]) and norm(point["height"]) < 0.55
                plot.text(
                    across.index(point[x]),
                    up.index(point[y]),
                    _cell_text(chart.measure, point["height"], point["status"]),
                    {"ha": "center", "va": "center", "color": "white" if dark else "black"},
                    size=7 if len(panels) == 1 else 5,
                )
        else:
            for key, where in zip(
                "^x", (points["status"] == "limit", points["height"].isna()), strict=True
            ):
                places = (
                    pd.Index(across).get_indexer(points[x][where]),
                    pd.Index(up).get_indexer(points[y][where]),
                )
                plot.plot(
                    *places, key, color="grey", fillstyle="none", ms=3, scalex=False, scaley=False
                )
        _ticks(plot.set_xticks, x, across, list(range(len(across))))
        _ticks(plot.set_yticks, y, up, list(range(len(up))))
        _slant(plot, 70 // min(len(panels), 3))
        plot.set(xlabel=x, ylabel=y if _is_leftmost(plot) else "")
        plot.grid(False)
    legend_beside(figure, [] if has_room else _keys(chart.points, []))
    bar = figure.colorbar(mesh, ax=[plot for plot, _ in panels], label=chart.measure, aspect=30)
    bar.ax.yaxis.set_major_formatter(lambda value, _: brief(chart.measure, value))
    bar.ax.tick_params(labelsize=8)
    return figure


def _chart(table: pd.DataFrame, title: str, note: str) -> _Chart:
    measure, notes = "overhead" if "overhead" in table else "cycles", [note]
    points = table.assign(interval=np.nan)
    if has_repeats(table) and varied_axes(table) != ["seed"]:
        points = over_seeds(table)
        points = points.assign(interval=points.get(measure + INTERVAL, np.nan))
        notes.append(f"Means of {table['seed'].nunique()} seeds; whiskers are 95% intervals.")
    if "overhead_of" in table and len(compared := table["overhead_of"].dropna().unique()):
        notes.append(f"Overhead compares {' or '.join(compared)}.")
    shown = finished(points) | (points["status"] == "limit")
    heights = points.reindex(columns=[measure])[measure].where(shown).astype(float)
    return _Chart(points.assign(height=heights), measure, title, notes)


def sweep_figure(table: pd.DataFrame, title: str, note: str) -> Figure:
    """Heat maps for two numeric axes or more, lines for one, and else bars."""
    chart = _chart(table, title, note)
    axes = varied_axes(chart.points)
    chart.points = chart.points.drop_duplicates(axes or ["experiment"])
    counts = {axis: chart.points[axis].nunique() for axis in axes if is_ordered(chart.points[axis])}
    ordered = [axis for axis in counts if counts[axis] >= LEAST_FOR_A_LINE and axis != "seed"]
    drawn = sorted(ordered, key=lambda axis: -counts[axis])[:2]
    others = [axis for axis in axes if axis not in drawn]
    if len(drawn) == 2:
        return _heat_maps(chart, drawn[0], drawn[1], others)
    return _lines(chart, drawn[0], others) if drawn else _bars(chart, axes)
