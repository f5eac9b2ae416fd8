"""From a table and a [plot] to a chart: what it leaves open is chosen to suit the axes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from teesim.analysis.plots.charts import Chart
from teesim.analysis.plots.figures import COLOURS
from teesim.analysis.tables.means import over_seeds
from teesim.analysis.tables.points import (
    INTERVAL,
    ONE_PLACEMENT,
    axes_of,
    column_named,
    finished,
    has_repeats,
    is_ordered,
    measure_of,
    rests_on_one_placement,
    varied_axes,
)
from teesim.common.errors import InputError
from teesim.experiments.columns import SPLITS
from teesim.experiments.plots import TWO_AXES, Plot
from teesim.settings.declarations import SETTINGS

LEAST_FOR_A_LINE = 3
# These end the names of the columns that have another's extremes, across what a preset assumes.
LOW, HIGH = " least", " most"


def _unplaced(points: pd.DataFrame, placed: Sequence[str]) -> list[str]:
    """The axes that tell apart points which would otherwise be drawn in one place."""

    def places(axes: list[str]) -> int:
        return len(points.drop_duplicates(axes)) if axes else 1

    left: list[str] = []
    for axis in varied_axes(points):
        if places([*placed, *left, axis]) > places([*placed, *left]):
            left.append(axis)
    return left


def _series_among(points: pd.DataFrame, axes: list[str]) -> list[str]:
    """The design alone, so that it keeps its colour; or the last axes, while the colours last."""
    if "tee" in axes:
        return ["tee"]
    series: list[str] = []
    for axis in reversed(axes):
        if math.prod(points[each].nunique() for each in [axis, *series]) <= len(COLOURS):
            series.insert(0, axis)
    return series


def _scales(points: pd.DataFrame, axes: Sequence[str]) -> list[str]:
    """Those that are worth a line, the longest first."""
    counts = {x: points[x].nunique() for x in axes if is_ordered(points[x]) and x != "seed"}
    return sorted((x for x in counts if counts[x] >= LEAST_FOR_A_LINE), key=lambda x: -counts[x])


def _kind_for(points: pd.DataFrame, plot: Plot, left: list[str]) -> str:
    if plot.x:
        is_curve = plot.x[0] not in SETTINGS or (len(plot.x) == 1 and _scales(points, plot.x))
        return "lines" if is_curve else "bars"
    scales = _scales(points, left)
    if len(scales) > 1 and not plot.series and len(plot.y) == 1:
        return "heat map"
    return "lines" if scales else "bars"


def _placed(points: pd.DataFrame, plot: Plot) -> Plot:
    """No axis is averaged away: one that has no place goes to x, the series or the panels."""
    left = _unplaced(points, plot.axes)
    kind = plot.kind or _kind_for(points, plot, left)
    x, series = list(plot.x), list(plot.series)

    def take(axes: list[str]) -> list[str]:
        left[:] = [each for each in left if each not in axes]
        return axes

    if kind == "distribution":  # over the others
        return replace(plot, series=tuple(series or ["tee"] * ("tee" in left)))
    if kind in ("lines", "heat map") and not x:
        x = take([*_scales(points, left), *left][:1])
    elif kind == "lines" and x[0] not in SETTINGS:  # a curve runs along one axis
        take([*_scales(points, left), *(each for each in left if each != "tee")][:1])
    if kind == "heat map":
        series = series or take([*_scales(points, left), *left][:1])
        if not (x and series):
            raise InputError(TWO_AXES)
    elif not series and (x or kind != "stacks"):
        series = take(_series_among(points, left if x or "tee" in left else left[1:]))
    x = x or take(left.copy())
    return replace(plot, kind=kind, x=tuple(x), series=tuple(series), panels=(*plot.panels, *left))


def _values(rows: pd.DataFrame, column: str) -> pd.Series:
    shown = finished(rows) | (rows["status"] == "limit")
    return rows.reindex(columns=[column])[column].where(shown).astype(float)


def _heights(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    height, interval = _values(rows, measure), _values(rows, measure + INTERVAL)
    return rows[[*axes_of(rows), "status"]].assign(
        measure=measure,
        height=height,
        low=_values(rows, measure + LOW).fillna(height - interval),
        high=_values(rows, measure + HIGH).fillna(height + interval),
    )


def _with_columns(table: pd.DataFrame, plot: Plot, metric: str | None) -> Plot:
    """With x and y as the table spells them."""
    if plot.y and plot.y[0] in SETTINGS:  # a heat map's rows
        plot = replace(plot, y=(), y_label=None, series=plot.y, series_label=plot.y_label)
    y = plot.y or (("breakdown",) if plot.kind == "stacks" else (measure_of(table, metric),))
    x = tuple(each if each in SETTINGS else column_named(table, each) for each in plot.x)
    if y[0] in SPLITS:
        return replace(plot, x=x, y=tuple(f"{y[0]}.{part}" for part in SPLITS[y[0]]))
    return replace(plot, x=x, y=tuple(column_named(table, each) for each in y))


def _averaged(table: pd.DataFrame, plot: Plot, notes: list[str]) -> pd.DataFrame:
    is_drawn = "seed" in plot.axes or plot.kind == "distribution" or varied_axes(table) == ["seed"]
    if is_drawn or not has_repeats(table):
        return table
    has_whiskers = plot.kind not in ("stacks", "heat map") and plot.y[0] + LOW not in table
    whiskers = "; whiskers are 95% intervals" * has_whiskers
    counts = (means := over_seeds(table))["repeats"]
    notes.append(f"Means of {'up to ' * (counts.nunique() > 1)}{counts.max()} seeds{whiskers}.")
    return means


def chart_of(table: pd.DataFrame, plot: Plot, metric: str | None, title: str, note: str) -> Chart:
    plot, notes = _with_columns(table, plot, metric), [note]
    rows = _averaged(table, plot, notes)
    compared = table.reindex(columns=["overhead_of"])["overhead_of"].dropna().unique()
    if "overhead" in plot.y and len(compared):
        notes.append(f"Overhead compares {' or '.join(compared)}.")
    notes += [ONE_PLACEMENT] * bool(rests_on_one_placement(table).any())
    if plot.kind != "distribution":
        rows = rows.drop_duplicates(axes_of(rows) or ["experiment"])
    plot = _placed(rows, plot)
    if plot.kind in ("lines", "bars") and plot.y[0] + LOW in table:
        notes.append("Points are on the preset, and whiskers span the machines that were tried.")
    if plot.kind == "distribution" and (pooled := _unplaced(rows, plot.axes)):
        notes.append(f"Each distribution is over {', '.join(pooled)}.")

    points = pd.concat([_heights(rows, each) for each in plot.y])
    if plot.x and plot.x[0] not in SETTINGS:
        points["across"] = _values(rows, plot.x[0])[points.index].to_numpy()
        points = points.sort_values(_scales(rows, _unplaced(rows, plot.axes)), kind="stable")
    return Chart(points.reset_index(drop=True), plot, title, notes)
