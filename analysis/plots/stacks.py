"""Charts of stacked parts, and the overview of each point's cycles by cause and by owner."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from teesim.analysis.plots.charts import LARGE, SMALL, Chart, labels_of
from teesim.analysis.plots.figures import (
    MUTED_COLOURS,
    PAPER_WIDTH,
    brief,
    colours_for,
    new_panels,
    wrapped,
)
from teesim.analysis.tables.means import means_over
from teesim.analysis.tables.points import has_repeats, varied_axes
from teesim.experiments.columns import SPLITS

MOST_LABELLED, MOST_LABELLED_ACROSS, LABEL_WIDTH, LINE_HEIGHT = 200, 48, 44, 0.14
_IDLE = "#DDDDDD"


def _colours(columns: list[str]) -> dict[str, str]:
    """A phase, a cause or an owner has the same one in every figure."""
    group = columns[0].partition(".")[0]
    if columns != [f"{group}.{part}" for part in SPLITS.get(group, ())]:
        return colours_for(columns)
    busy = [each for each in columns if not each.endswith(".idle")]
    spread = MUTED_COLOURS[:: len(MUTED_COLOURS) // len(busy)]
    return dict.fromkeys(columns, _IDLE) | dict(zip(busy, spread, strict=False))


def _keys(parts: pd.DataFrame, colours: Mapping[str, str]) -> list[Patch]:
    def name(column: str) -> str:
        group, _, part = column.partition(".")
        return part if group in SPLITS else column

    return [Patch(color=colours[x], label=name(x)) for x in colours if parts[x].fillna(0).any()]


def _stack(
    plot: Axes, parts: pd.DataFrame, places: np.ndarray, colours: Mapping[str, str], upright: bool
) -> None:
    """A stack for each row of `parts`."""
    parts = parts[list(colours)].astype(float).fillna(0)
    ends = parts.cumsum(axis="columns")
    bars, band = (plot.bar, plot.fill_between) if upright else (plot.barh, plot.fill_betweenx)
    for column, colour in colours.items():
        size, end = parts[column], ends[column]
        if size.any() and len(parts) <= MOST_LABELLED:
            bars(places, size, 0.8, end - size, color=colour)
        elif size.any():  # as one shape, since each bar takes a millisecond
            rows = np.arange(len(parts)).repeat(2)
            edges = places[rows] + np.tile([-0.5, 0.5], len(parts))
            low, high = (side.to_numpy()[rows] for side in (end - size, end))
            band(edges, low, high, color=colour, lw=0, rasterized=True)


def _with_status(labels: pd.Series, points: pd.DataFrame) -> pd.Series:
    failed = labels.where(points["status"] == "ok", labels + " (" + points["status"] + ")")
    return failed.map(lambda label: wrapped(label, LABEL_WIDTH))


def stacks(chart: Chart) -> Figure:
    """Side by side at each x, with one for each series."""
    colours, axes = _colours(list(chart.plot.y)), [*chart.plot.x, *chart.plot.series]
    parts = pd.DataFrame(
        {x: own["height"].to_numpy() for x, own in chart.points.groupby("measure")}
    )
    points = chart.points = chart.points.head(len(parts)).assign(height=parts.sum(axis="columns"))
    names, groups = labels_of(points, axes), pd.factorize(labels_of(points, chart.plot.x))[0]
    order = pd.Index(names.iloc[np.argsort(groups, kind="stable")].unique())
    gaps = 0.5 * groups * bool(chart.plot.series)
    points["place"] = order.get_indexer(pd.Index(names)) + gaps
    points["label"] = _with_status(names, points)
    if not (is_labelled := len(order) <= MOST_LABELLED_ACROSS):
        chart.notes.append(f"The {len(order):,} stacks are in the order of the table.")
    chart.lay_out(points["panel"].nunique(), 3 * len(order))
    below = chart.room_below(list(points["label"].unique())) * is_labelled
    figure, panels = chart.panels(points["panel"], _keys(parts, colours), below)
    for plot, own in panels:
        own = own.sort_values("place")
        _stack(plot, parts.loc[own.index], own["place"].to_numpy(), colours, upright=True)
        labelled = own if is_labelled else own.head(0)
        plot.set_xticks(labelled["place"], labelled["label"], parse_math=False)
        plot.set_xlim(-0.6, points["place"].max() + 0.6)
        chart.slant(plot)
    in_cycles = all(x.partition(".")[0] in SPLITS or x.endswith("cycles") for x in colours)
    chart.regroup(x=tuple(axes), y=("cycles",) if in_cycles else chart.plot.y, log=())
    chart.scale(panels)
    return figure


def cycle_stacks(table: pd.DataFrame, title: str, note: str) -> Figure | None:
    """Of the whole run, summed over the harts."""
    points, notes = table, [note]
    if has_repeats(table) and varied_axes(table) != ["seed"]:
        points, notes = means_over(table, ["seed"]), [note, "Repeats are averaged."]
    if not points.filter(regex=r"^breakdown\.").any(axis=None):
        return None
    axes, labels, count = varied_axes(points), [], len(points)
    if count > MOST_LABELLED:
        notes.append(f"The {count:,} rows are in the order of the table.")
    else:
        notes += [f"Each row's label gives {', '.join(axes)}."] * bool(axes)
        labels = list(_with_status(labels_of(points, axes), points))
    lines = len(labels) * max((each.count("\n") + 1.15 for each in labels), default=0) or 40
    height = 1.3 + LINE_HEIGHT * lines
    figure, plots = new_panels(title, " ".join(notes), 2, 2, PAPER_WIDTH, height)
    for plot, group in zip(plots, ("breakdown", "owners"), strict=True):
        colours = _colours([f"{group}.{part}" for part in SPLITS[group]])
        parts = points.reindex(columns=list(colours))
        _stack(plot, parts, np.arange(count), colours, upright=False)
        plot.set(ylim=(count - 0.5, -0.5), xlim=(0, None), yticks=[], xlabel="cycles")
        plot.xaxis.set_major_formatter(lambda value, _: brief("cycles", value))
        plot.locator_params(axis="x", nbins=4)
        plot.tick_params(labelsize=LARGE)
        plot.grid(False)
        if keys := _keys(parts, colours):
            above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
            plot.legend(handles=keys, ncols=3, frameon=False, fontsize=SMALL, **above)
    plots[0].set_yticks(range(len(labels)), labels, parse_math=False, fontsize=SMALL)
    return figure
