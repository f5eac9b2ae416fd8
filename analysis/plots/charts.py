"""What every kind of chart has: points that know their places, panels, a scale and a legend."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from teesim.analysis.plots.figures import (
    COLUMN_WIDTH,
    PAPER_WIDTH,
    axis_labels,
    scale_axis,
    wrapped,
)
from teesim.analysis.plots.saving import PaperFigure
from teesim.analysis.tables.points import is_overhead
from teesim.common.text import printable
from teesim.experiments.plots import Plot

MOST_PANELS, MOST_TICKS, MOST_DRAWN_CELLS = 48, 12, 1000
LEAST_SPAN = 0.01  # of an overhead's scale, so that noise is not drawn large
LARGE, SMALL = 8, 7  # sizes of text, in points, when the figure is printed as wide as it is
LETTERS_AN_INCH, LETTERS_A_KEY, LINE_HEIGHT = 16, 4, 0.13
AT_A_LIMIT = "stopped at a limit"
_OBVIOUS = r"(?<![^ ])(tee|workload|platform)="  # their values speak for themselves

Panels = list[tuple[Axes, pd.DataFrame]]


def labels_of(points: pd.DataFrame, axes: Sequence[str], named: bool = False) -> pd.Series:
    return pd.Series(axis_labels(points, list(axes), named), points.index, dtype=str)


def _lines_in(*texts: str) -> int:
    return sum(text.count("\n") + 1 for text in texts if text)


def _rows_for(labels: list[str], letters: int) -> int:
    """The fewest in which a legend fits. It fills column after column."""
    for rows in range(1, len(labels)):
        columns = np.array_split(labels, math.ceil(len(labels) / rows))
        if sum(longest_line(list(each)) + LETTERS_A_KEY for each in columns) <= letters:
            return rows
    return len(labels)


@dataclass
class Chart:
    # With their axes and `status`; the `measure` that each shows, its `height`, and the `low` and
    # `high` of its whisker; and `across`, if x is a result.
    points: pd.DataFrame
    plot: Plot  # with its kind and its y, and a place for every axis that it draws
    title: str
    notes: list[str]
    width: float = PAPER_WIDTH
    columns: int = 1
    width_taken: int = 0  # by what lies beside the panels, in letters

    def __post_init__(self) -> None:
        self.regroup()

    def regroup(self, **changes: Any) -> None:
        """Changes its plot, and gives each point the name of its `series` and of its `panel`."""
        plot = self.plot = replace(self.plot, **changes)
        points = self.points
        points["series"] = labels_of(points, plot.series)
        points["panel"] = labels_of(points, plot.panels, named=True).str.replace(
            _OBVIOUS, "", regex=True
        )
        if len(plot.y) > 1 and plot.kind != "stacks":
            key = "panel" if plot.kind == "heat map" else "series"
            points[key] = (points[key] + ", " + points["measure"]).str.removeprefix(", ")

    @property
    def measure(self) -> str:
        return self.plot.y[0]

    @property
    def room(self) -> int:
        """How many letters fit along a panel."""
        return int(((self.width - 0.6) * LETTERS_AN_INCH - self.width_taken) / self.columns)

    def label(self, key: str, otherwise: str | None = None) -> str:
        """What to call x, y or the series."""
        given: str | None = getattr(self.plot, f"{key}_label")
        usual = ", ".join(getattr(self.plot, key)) if otherwise is None else otherwise
        return printable(
            wrapped(usual, self.room if key == "x" else 28) if given is None else given
        )

    def log(self, key: str) -> bool | None:
        """Whether x or y is on a logarithmic scale; or None, if that is left to its values."""
        return False if self.plot.log == () else key in (self.plot.log or ()) or None

    def lay_out(self, panels: int, letters: int = 0) -> None:
        """Chooses its width and columns. `letters` is the room that a panel needs across."""
        titles = [part for title in self.points["panel"].unique() for part in title.split(", ")]
        inches = max(letters, min(longest_line(titles) + 4, 32)) / LETTERS_AN_INCH
        fits = panels == 1 and inches < COLUMN_WIDTH - 0.6
        narrow = self.plot.width == "column" if self.plot.width else fits
        self.width = COLUMN_WIDTH if narrow else PAPER_WIDTH
        most = max(int((self.width - 0.6) / max(inches, 2.5 if narrow and panels < 4 else 1.3)), 1)
        self.columns = math.ceil(panels / math.ceil(panels / min(most, 4)))
        if (
            self.plot.panels[1:]
            and 1 < (last := self.points[self.plot.panels[-1]].nunique()) <= most
        ):
            self.columns = min(last, panels)  # a grid, with that axis across

    def panels(
        self, names: pd.Series, keys: Sequence[Artist] = (), taller: float = 0
    ) -> tuple[Figure, Panels]:
        """One for each of the points' `names`, whose title that is, below a legend of the `keys`.
        `taller` is the inches that each needs for its ticks' labels."""
        parts = list(self.points.groupby(names, sort=False))
        titles = [
            "\n".join(wrapped(each, self.room - 4) for each in name.split(", "))
            for name in (part["panel"].iloc[0] for _, part in parts)
        ]
        letters, rows = int(self.width * LETTERS_AN_INCH), math.ceil(len(parts) / self.columns)
        title = wrapped(printable(self.title), letters - 4)
        note = wrapped(printable(" ".join(filter(None, self.notes))), letters + 6)
        for key in keys:
            key.set_label(wrapped(str(key.get_label()), 40))
        key_rows = _rows_for([str(key.get_label()) for key in keys], letters)
        key_lines = key_rows * max((_lines_in(str(each.get_label())) for each in keys), default=0)
        heading = self._heading(letters) if keys else ""
        height = rows * ((2.1 if len(parts) == 1 else 1.7) + taller)
        height += LINE_HEIGHT * (rows * max(map(_lines_in, titles)) + 1.3 * key_lines)
        height += LINE_HEIGHT * _lines_in(title, note, heading)

        figure = PaperFigure(figsize=(self.width, height), layout="constrained")
        figure.suptitle(title, fontsize=LARGE, parse_math=False)
        figure.supxlabel(note, fontsize=SMALL - 1, color="#444444", parse_math=False)
        body = figure.add_subfigure(figure.add_gridspec()[0])  # or the legend covers the title
        plots = [body.add_subplot(rows, self.columns, index + 1) for index in range(len(parts))]
        for plot, text in zip(plots, titles, strict=True):
            plot.set_title(text, fontsize=SMALL, parse_math=False)
            plot.spines[["top", "right"]].set_visible(False)
            plot.grid(axis="y", color="#dddddd", linewidth=0.6)
            plot.set_axisbelow(True)
            plot.tick_params(which="both", labelsize=SMALL)
        if keys:
            legend = body.legend(
                handles=keys,
                title=heading,
                loc="outside upper center",
                ncols=math.ceil(len(keys) / key_rows),
                frameon=False,
                fontsize=SMALL,
                title_fontsize=SMALL,
                columnspacing=1,
                handlelength=1.8,
                handletextpad=0.4,
                borderpad=0,
            )
            for each in (*legend.get_texts(), legend.get_title()):
                each.set_parse_math(False)
        return figure, [(plot, part) for plot, (_, part) in zip(plots, parts, strict=True)]

    def _heading(self, letters: int) -> str:
        """Of the legend, if its keys are the series."""
        usual = ", ".join(x for x in self.plot.series if not re.match(_OBVIOUS, f"{x}="))
        given = usual if self.plot.series_label is None else printable(self.plot.series_label)
        return "" if self.plot.kind in ("stacks", "heat map") else wrapped(given, letters)

    def name_axes(self, panels: Panels, across: str, up: str) -> None:
        """Only along the figure's edges."""
        for index, (plot, _) in enumerate(panels):
            if index + self.columns >= len(panels):
                plot.set_xlabel(across, fontsize=LARGE, parse_math=False)
            if index % self.columns == 0:
                plot.set_ylabel(up, fontsize=LARGE, parse_math=False)
            else:
                plot.tick_params(labelleft=False)

    def scale(self, panels: Panels, from_zero: bool = False) -> None:
        """Of the heights: one for all the panels."""
        heights, first = self.points["height"], panels[0][0]
        drawn = pd.concat([heights, self.points["low"], self.points["high"]])
        for plot, _ in panels[1:]:
            plot.sharey(first)
        for plot, _ in panels:
            if is_overhead(self.measure) and heights.notna().any():
                plot.update_datalim([(0, heights.min() + LEAST_SPAN)], updatex=False)
            plot.set_ymargin(0.08)
            scale_axis(plot, "y", self.measure, drawn, self.log("y"))
            if from_zero and plot.get_yscale() == "linear":
                plot.axhline(0, color="black", linewidth=0.8)
        self.name_axes(panels, self.label("x"), self.label("y"))

    def slant(self, plot: Axes) -> None:
        """The labels across, if they would touch."""
        labels = plot.get_xticklabels()
        if self.is_crowded([each.get_text() for each in labels]):
            for each in labels:
                each.set(rotation=45, ha="right", rotation_mode="anchor")

    def is_crowded(self, labels: Sequence[str]) -> bool:
        return len(labels) * (longest_line(labels) + 1) > self.room

    def room_below(self, labels: Sequence[str]) -> float:
        """What the labels across need besides a line, in inches."""
        if self.is_crowded(labels):
            return 0.7 * longest_line(labels) / LETTERS_AN_INCH
        return LINE_HEIGHT * max(label.count("\n") for label in labels)

    def note_missing(self, *columns: str) -> None:
        """For a chart that has no place to mark a point that lacks one of these."""
        if lacking := int(self.points[list(columns)].isna().any(axis="columns").sum()):
            self.notes.append(f"{lacking:,} of {len(self.points):,} values are missing.")

    def marks(self, no_value: bool = True) -> list[Line2D]:
        """The keys for points that are not what they seem."""
        marks = {AT_A_LIMIT: ("^", self.points["status"] == "limit")}
        marks["no value"] = ("x", self.points["height"].isna() & no_value)
        return [
            Line2D([], [], c="grey", marker=marker, ms=5, fillstyle="none", ls="", label=label)
            for label, (marker, where) in marks.items()
            if where.any()
        ]


def longest_line(labels: Sequence[str]) -> int:
    return max((len(line) for label in labels for line in label.split("\n")), default=0)
