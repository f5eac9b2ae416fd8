"""Charts of curves, with one for each series."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teesim.analysis.plots.charts import MOST_DRAWN_CELLS, Chart, Panels, labels_of, longest_line
from teesim.analysis.plots.figures import (
    MARKERS,
    MOST_GROUPS,
    PAPER_WIDTH,
    colours_for,
    scale_axis,
    wrapped,
)
from teesim.analysis.tables.points import is_ordered

_DASHES = ("-", "--", ":", "-.")
Look = dict[str, Any]


def looks_of(chart: Chart, **common: str) -> dict[str, Look]:
    """By series. Where several things tell them apart, the first has the colour and the rest the
    dashes, so far as there are dashes enough."""
    names = chart.points["series"].drop_duplicates()
    firsts = labels_of(chart.points.loc[names.index], chart.plot.series[:1])
    rests = [name.removeprefix(first) for name, first in zip(names, firsts, strict=True)]
    dashes, kinds = pd.factorize(pd.Series(rests))
    if len(kinds) > len(_DASHES) or firsts.nunique() == 1:
        firsts, dashes = names, 0 * dashes
    colours, markers = colours_for(list(firsts.unique())), pd.factorize(firsts)[0] % len(MARKERS)
    return {
        name: {"color": colours[first], "ls": _DASHES[dash], "marker": MARKERS[marker]} | common
        for name, first, dash, marker in zip(names, firsts, dashes, markers, strict=True)
    }


def keys_of(looks: dict[str, Look]) -> list[Line2D]:
    return [Line2D([], [], label=name, ms=3.5, lw=1.2, **looks[name]) for name in looks if name]


def _curves(plot: Axes, points: pd.DataFrame, looks: dict[str, Look]) -> None:
    for name, look in looks.items():
        own = points[points["series"] == name]
        plain: Look = {"color": look["color"], "rasterized": len(own) > MOST_DRAWN_CELLS}
        style: Look = look | plain | ({} if len(own) <= MOST_GROUPS else {"marker": "."})
        plot.plot(own["across"], own["height"], ms=3.5, lw=1.2, label=name, **style)
        spread = own.dropna(subset="low")
        plot.vlines(spread["across"], spread["low"], spread["high"], lw=1, **plain)
        bounds = own[own["status"] == "limit"]
        plot.plot(bounds["across"], bounds["height"], "^", fillstyle="none", ms=9, **plain)


def _finish(chart: Chart, panels: Panels, looks: dict[str, Look]) -> None:
    """Points with no value are crosses below all the others, where they cannot be read as one."""
    chart.scale(panels)
    lacking = chart.points["height"].isna()
    if not (names := list(chart.points["series"][lacking].unique())):
        return
    step, first = min(0.04, 0.3 / len(names)), panels[0][0]
    band, scale = step * (len(names) + 0.5), first.yaxis.get_transform()
    low, high = scale.transform(np.array(first.get_ylim()))
    ticks = [
        each for each in first.get_yticks() if first.get_ylim()[0] <= each <= first.get_ylim()[1]
    ]
    first.set_yticks(ticks)
    first.set_ylim(*scale.inverted().transform(np.array([(low - band * high) / (1 - band), high])))
    for plot, points in panels:
        for row, name in enumerate(names, 1):
            across = points["across"][points["height"].isna() & (points["series"] == name)]
            look: Look = {"color": looks[name]["color"], "transform": plot.get_xaxis_transform()}
            plot.plot(across, [step * row] * len(across), "x", ms=4, scalex=False, **look)


def _is_geometric(values: list[float]) -> bool:
    """Whether they are nearer to even steps on a logarithmic scale."""
    positive = np.array([each for each in values if each > 0], dtype=float)
    steps, factors = np.diff(positive), np.diff(np.log(positive))
    return bool(len(steps) > 1 and factors.std() / factors.mean() < steps.std() / steps.mean())


def _numbers_across(plot: Axes, ticks: pd.Series, log: bool | None, room: int) -> None:
    """`ticks` has their labels, by value. One that would touch its neighbour is left out."""
    values = list(ticks.index)
    if values[-1] > 0 and (_is_geometric(values) if log is None else log):
        least = min(each for each in values if each > 0)
        linear: Look = {"linthresh": least, "linscale": 0.3} if values[0] < least else {}
        plot.set_xscale("symlog" if linear else "log", **linear)
    places = plot.xaxis.get_transform().transform(np.array(values, dtype=float))
    places = places * room / (np.ptp(places) or 1)
    kept, needed = [0], longest_line(list(ticks)) + 1
    for index, place in enumerate(places):
        if place - places[kept[-1]] >= needed:
            kept.append(index)
    plot.set_xticks(ticks.index[kept], ticks.iloc[kept], parse_math=False)
    plot.set_xticks([], minor=True)
    plot.update_datalim([(values[0], 1), (values[-1], 1)], updatey=False)
    plot.autoscale_view()


def _against_a_result(chart: Chart) -> Figure:
    chart.note_missing("across", "height")
    chart.lay_out(chart.points["panel"].nunique())
    looks = looks_of(chart)
    keys = [*keys_of(looks), *chart.marks(no_value=False)]
    figure, panels = chart.panels(chart.points["panel"], keys)
    for plot, _ in panels[1:]:
        plot.sharex(panels[0][0])
    for plot, points in panels:
        _curves(plot, points, looks)
        scale_axis(plot, "x", chart.plot.x[0], chart.points["across"], chart.log("x"))
    chart.scale(panels)
    return figure


def lines(chart: Chart) -> Figure:
    """Against an axis of numbers, one of names, or another result."""
    if "across" in (points := chart.points):
        return _against_a_result(chart)
    labels = labels_of(points, chart.plot.x)
    numeric = len(chart.plot.x) == 1 and is_ordered(points[chart.plot.x[0]])
    labels = labels if numeric else labels.map(lambda label: wrapped(label, 40))
    points["across"] = points[chart.plot.x[0]] if numeric else pd.factorize(labels)[0]
    ticks = labels.groupby(points["across"]).first()
    chart.lay_out(points["panel"].nunique(), 0 if numeric else 3 * len(ticks))
    looks = looks_of(chart)
    keys = [*keys_of(looks), *chart.marks()]
    below = 0 if numeric else chart.room_below(list(ticks))
    figure, panels = chart.panels(points["panel"], keys, below)
    for plot, own in panels:
        _curves(plot, own.sort_values("across"), looks)
        if numeric:
            _numbers_across(plot, ticks, chart.log("x"), chart.room)
        else:
            plot.set_xticks(ticks.index, ticks, parse_math=False)
            plot.set_xlim(-0.5, len(ticks) - 0.5)
            chart.slant(plot)
    _finish(chart, panels, looks)
    return figure


def dots(chart: Chart) -> Figure:
    """For more points than panels can hold."""
    points = chart.points
    chart.notes.append(f"The {len(points):,} points are in the order of the table.")
    designs = ("tee",) * ("tee" in points)
    chart.regroup(kind="lines", x=("point",), series=designs, panels=(), x_label=None)
    chart.width, chart.columns = PAPER_WIDTH, 1
    points["across"] = points.groupby("measure").cumcount() + 1
    looks = looks_of(chart, ls="")
    figure, panels = chart.panels(points["panel"], [*keys_of(looks), *chart.marks()])
    _curves(*panels[0], looks)
    _finish(chart, panels, looks)
    return figure
