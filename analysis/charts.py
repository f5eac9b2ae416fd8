"""The figures of a sweep that has none of its own: the plot that suits its axes, and its cycles."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teesim.analysis.figures import (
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
)
from teesim.analysis.means import INTERVAL, has_repeats, over_seeds
from teesim.analysis.table import finished, is_ordered, varied_axes

MOST_PANELS, MOST_TICKS, MOST_DRAWN_CELLS = 12, 12, 1000
LEAST_FOR_A_LINE, MOST_STACKS = 3, 24
# Paul Tol's muted palette, which has room for every cause, and is safe for colour-blind readers.
_MUTED = [
    "#332288",
    "#88CCEE",
    "#44AA99",
    "#117733",
    "#999933",
    "#DDCC77",
    "#CC6677",
    "#882255",
    "#AA4499",
    "#DDDDDD",
]
_PARTS = {
    "breakdown": [
        "issue",
        "branch",
        "icache",
        "dcache",
        "tlb",
        "divide",
        "system",
        "trap",
        "device",
        "idle",
    ],
    "owners": ["program", "runtime", "monitor", "host", "idle"],
}
_PALETTES = {"breakdown": _MUTED, "owners": [*_MUTED[:8:2], _MUTED[-1]]}


@dataclass
class _Chart:
    points: pd.DataFrame  # with a `height` and its `interval`
    measure: str
    title: str
    notes: list[str] = field(default_factory=list)

    def first(self, most: int, axes: list[str], what: str) -> None:
        """Keeps the points with the first combinations of these axes."""
        order = self.points.groupby(axes, sort=False, dropna=False).ngroup() if axes else None
        if order is not None and order.max() >= most:
            self.notes.append(f"Only the first {most} of {order.max() + 1} {what} are drawn.")
            self.points = self.points[order < most]

    def panels(self, axes: list[str]) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
        self.first(MOST_PANELS, axes, "panels")
        parts = list(self.points.groupby(_labels(self.points, axes, named=True), sort=False))
        columns = 2 if len(parts) in (2, 4) else 3
        note, height = " ".join(self.notes), 3 if len(parts) == 1 else 2.4
        figure, plots = new_panels(self.title, note, len(parts), columns, PAPER_WIDTH, height)
        for plot, (name, _) in zip(plots, parts, strict=True):
            plot.set_title(str(name).replace(", ", "\n"), fontsize=8, parse_math=False)
            plot.tick_params(labelsize=8)
        return figure, [(plot, part) for plot, (_, part) in zip(plots, parts, strict=True)]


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


def _bars(chart: _Chart, axes: list[str]) -> Figure:
    series = _series_among(chart.points, axes if axes == ["tee"] or "tee" in axes else axes[1:])
    groups = [axis for axis in axes if axis not in series]
    chart.first(MOST_GROUPS // 2 if series else MOST_GROUPS, groups, "groups")
    figure, ((plot, points),) = chart.panels([])
    names = {"group": _labels(points, groups), "series": _labels(points, series, named=True)}
    positions = grouped_bars(plot, points[["height", "status"]].assign(**names))
    plot.errorbar(positions, points["height"], points["interval"], fmt="none", ecolor="black")
    _slant(plot, 80)
    plot.set_xlabel(", ".join(groups))
    scale_for(plot, chart.measure, points["height"], from_zero=True)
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


def _lines(chart: _Chart, x: str, others: list[str]) -> Figure:
    series = _series_among(chart.points, others)
    figure, panels = chart.panels([axis for axis in others if axis not in series])
    names = _labels(chart.points, series, named=True)
    colours, keys = colours_for(list(names.unique())), {}
    for plot, points in panels:
        for index, (name, colour) in enumerate(colours.items()):
            own = points[names[points.index] == name].sort_values(x)
            marker = MARKERS[index % len(MARKERS)] if len(own) <= MOST_GROUPS else None
            (keys[name],) = plot.plot(own[x], own["height"], color=colour, marker=marker, ms=4)
            keys[name].set_label(name)
            low, high = (own["height"] + sign * own["interval"] for sign in (-1, 1))
            plot.vlines(own[x], low, high, color=colour)
            bounds, lacking = own[own["status"] == "limit"], own[own["height"].isna()]
            plot.plot(bounds[x], bounds["height"], "^", color=colour, fillstyle="none", ms=10)
            foot, upward = [0.02 * (index + 1)] * len(lacking), plot.get_xaxis_transform()
            plot.plot(lacking[x], foot, "x", color=colour, transform=upward)
        _numeric_x(plot, x, sorted(chart.points[x].unique()))
        _slant(plot, 70 // min(len(panels), 3))
    for plot, _ in panels[1:]:
        plot.sharey(panels[0][0])
    for plot, _ in panels:
        plot.set_ymargin(0.12)
        scale_for(plot, chart.measure, chart.points["height"])
        plot.set_ylabel(chart.measure if _is_leftmost(plot) else "")
    marks = {"a lower bound": ("^", chart.points["status"] == "limit")}
    marks["no value"] = ("x", chart.points["height"].isna())
    for label, (marker, where) in marks.items():
        if where.any():
            keys[label] = Line2D(
                [], [], c="grey", marker=marker, fillstyle="none", ls="", label=label
            )
    legend_beside(figure, [key for name, key in keys.items() if name])
    return figure


def _cell_text(measure: str, height: float, status: str) -> str:
    if pd.isna(height):
        return "no value" if status in ("ok", "limit") else status
    return "≥ " * (status == "limit") + brief(measure, height, digits=3)


def _heat_maps(chart: _Chart, x: str, y: str, others: list[str]) -> Figure:
    figure, panels = chart.panels(others)
    heights = chart.points["height"].dropna()
    low, high = (heights.min(), heights.max()) if len(heights) else (0, 1)
    floor = 0.01 if chart.measure == "overhead" else 1
    wide = high > 100 * max(low, floor)
    norm = SymLogNorm(floor, vmin=low, vmax=high) if wide else Normalize(low, high)
    across, up = (sorted(chart.points[axis].unique()) for axis in (x, y))
    for plot, points in panels:
        grid = points.pivot(index=y, columns=x, values="height").reindex(index=up, columns=across)
        mesh = plot.pcolormesh(range(len(across)), range(len(up)), grid, norm=norm, cmap="cividis")
        mesh.set_rasterized(grid.size > MOST_DRAWN_CELLS)
        if max(len(up), len(across) * min(len(panels), 3)) <= MOST_TICKS:
            for _, point in points.iterrows():
                dark = pd.notna(point["height"]) and norm(point["height"]) < 0.55
                plot.text(
                    across.index(point[x]),
                    up.index(point[y]),
                    _cell_text(chart.measure, point["height"], point["status"]),
                    {"ha": "center", "va": "center", "color": "white" if dark else "black"},
                    size=7 if len(panels) == 1 else 5,
                )
        _ticks(plot.set_xticks, x, across, list(range(len(across))))
        _ticks(plot.set_yticks, y, up, list(range(len(up))))
        _slant(plot, 70 // min(len(panels), 3))
        plot.set(xlabel=x, ylabel=y if _is_leftmost(plot) else "")
        plot.grid(False)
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


def cycle_stacks(table: pd.DataFrame, title: str, note: str) -> Figure | None:
    """Of the whole run, summed over the harts."""
    chart = _chart(table, title, note)
    axes = varied_axes(chart.points)
    points = chart.points[chart.points.filter(like="breakdown.").sum(axis="columns") > 0]
    if points.empty:
        return None
    notes = [
        note,
        "Repeats are averaged." * bool("repeats" in points and points["repeats"].max() > 1),
    ]
    if len(points) > MOST_STACKS:
        notes.append(f"{MOST_STACKS} of {len(points)} points are drawn, evenly spread.")
        points = points.iloc[np.linspace(0, len(points) - 1, MOST_STACKS, dtype=int)]
    height = 1.3 + 0.16 * len(points)
    figure, plots = new_panels(title, " ".join(notes), 2, 2, PAPER_WIDTH, height)
    for plot, (group, names) in zip(plots, _PARTS.items(), strict=True):
        parts = (
            points.reindex(columns=[f"{group}.{name}" for name in names]).astype(float).fillna(0)
        )
        starts = parts.cumsum(axis="columns") - parts
        for name, column, colour in zip(names, parts, _PALETTES[group], strict=True):
            if parts[column].sum():
                rows = range(len(parts))
                plot.barh(rows, parts[column], left=starts[column], color=colour, label=name)
        plot.set(ylim=(len(points) - 0.5, -0.5), yticks=[], xlabel="cycles")
        plot.xaxis.set_major_formatter(lambda value, _: brief("cycles", value))
        plot.locator_params(axis="x", nbins=4)
        plot.tick_params(labelsize=8)
        plot.grid(False)
        if plot.containers:  # an old result has no owners
            plot.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=7)
    stopped = points["status"].map(lambda status: "" if status == "ok" else f" ({status})")
    labels = _labels(points, axes) + stopped
    plots[0].set_yticks(range(len(points)), labels, parse_math=False, fontsize=7)
    plots[0].set_ylabel(", ".join(axes), fontsize=8, wrap=True)
    return figure
