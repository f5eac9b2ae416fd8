"""The figures of a search: its Pareto front, and which settings matter."""

import itertools
from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.plots.figures import (
    COLOURS,
    PAPER_WIDTH,
    axis_labels,
    brief,
    colours_for,
    legend_beside,
    new_panels,
    scale_axis,
)
from teesim.analysis.tables.front import front_of
from teesim.experiments.goals import Goal

MOST_NUMBERED = 30
_ORDER = "candidate, in the order tried"


def _scatter(plot: Axes, rows: pd.DataFrame, goal: Goal, x: str, y: str) -> None:
    def mark(points: pd.DataFrame, marker: str, colour: str, label: str) -> None:
        if len(points):
            plot.plot(points[x], points[y], marker, color=colour, markersize=5, label=label)

    mark(rows[~rows["feasible"]], "x", "#aaaaaa", "breaks a constraint")
    mark(rows[rows["feasible"] & ~rows["front"]], ".", "#777777", "dominated")
    best = front_of(rows, goal)
    if len(goal.objectives) == 2:
        stairs = best.sort_values(x)
        where: Literal["post", "pre"] = "post" if goal.objectives[x] > 0 else "pre"
        plot.step(stairs[x], stairs[y], where=where, color="#444444", linewidth=0.8)
    designs = axis_labels(best, ["tee"], named=True) if "tee" in best else ["front"] * len(best)
    names = pd.Series(designs, best.index, dtype=str)
    for name, colour in colours_for(list(names.unique())).items():
        mark(best[names == name], "o", colour, name)
    for number, point in best.drop_duplicates([x, y]).head(MOST_NUMBERED).iterrows():
        place = (point[x], point[y])
        plot.annotate(str(number), place, (-3, -7), textcoords="offset points", size=6, ha="right")
    scale_axis(plot, "y", y, rows[y])
    if x != _ORDER:
        plot.xaxis.set_major_formatter(lambda value, _: brief(x, value))
    plot.locator_params(axis="x", nbins=5)
    plot.tick_params(labelsize=8)
    plot.set(xlabel=x, ylabel=y)


def front_figure(rows: pd.DataFrame, goal: Goal, title: str, note: str) -> Figure:
    """A panel for each pair of objectives."""
    if failed := (~rows["measured"]).sum():
        note += f" {failed} candidates did not finish, and are not drawn."
    rows = rows.assign(**{_ORDER: range(1, len(rows) + 1)})[rows["measured"]]
    pairs = list(itertools.combinations(goal.objectives, 2)) or [(min(goal.objectives), _ORDER)]
    columns, height = (1, 3.2) if len(pairs) == 1 else (2, 2.5)
    figure, plots = new_panels(title, note, len(pairs), columns, PAPER_WIDTH, height)
    for plot, (y, x) in zip(plots, pairs, strict=True):
        _scatter(plot, rows, goal, x, y)
    legend_beside(figure, plots[0].get_legend_handles_labels()[0])
    return figure


def importance_figure(shares: pd.DataFrame, title: str, note: str) -> Figure:
    count = len(shares.columns)
    figure, plots = new_panels(title, note, count, count, PAPER_WIDTH, 0.5 + 0.25 * len(shares))
    colours = [COLOURS[0]] * (len(shares) - 1) + ["#aaaaaa"]
    for plot, objective in zip(plots, shares, strict=True):
        bars = plot.barh(list(shares.index), shares[objective], color=colours)
        plot.bar_label(bars, fmt="{:.0%}", padding=2, fontsize=8)
        plot.set(xlim=(0, 1.25), xticks=[], xlabel="share of the variance")
        plot.set_title(str(objective), fontsize=9)
        plot.tick_params(labelleft=plot is plots[0], labelsize=8)
        plot.invert_yaxis()
        plot.grid(False)
    return figure
