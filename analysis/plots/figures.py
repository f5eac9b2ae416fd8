"""The look that all figures share."""

import itertools
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter
from matplotlib.transforms import Transform

from teesim.analysis.plots.saving import PaperFigure
from teesim.analysis.tables.points import is_overhead
from teesim.analysis.tables.text import show_overhead, shown_values
from teesim.common.text import printable
from teesim.experiments.lineup import lineup

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442", "#000000"]
# Paul Tol's muted palette, which is as safe, for stacks and for when those run out.
MUTED_COLOURS = [
    *("#332288", "#88CCEE", "#44AA99", "#117733", "#999933"),
    *("#DDCC77", "#CC6677", "#882255", "#AA4499"),
]
MARKERS = "osDvP*Xh"
COLUMN_WIDTH, PAPER_WIDTH = 3.33, 7  # inches, in a paper of two columns
LOWER_BOUND_HATCH = "///"
MOST_GROUPS = 40


def colours_for(names: Sequence[str]) -> dict[str, str]:
    """A series that is named after a design has that design's colour, in every figure."""
    colours: dict[str, str] = {}
    for name in names:
        design = lineup().get(re.split("[ ,]", name.lower().removeprefix("tee="))[0])
        if design and design.colour and design.colour not in colours.values():
            colours[name] = design.colour
    unused = [each for each in (*COLOURS, *MUTED_COLOURS) if each not in colours.values()]
    free = itertools.cycle(unused or COLOURS)
    return {name: colours.get(name) or next(free) for name in names}


def wrapped(text: str, width: int) -> str:
    """`width` counts Latin letters, and East Asian characters are twice as wide."""
    cells = sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
    return textwrap.fill(text, max(width * len(text) // max(cells, 1), 1))


def new_figure(title: str, note: str) -> tuple[Figure, Axes]:
    figure, (plot,) = new_panels(title, note, 1)
    return figure, plot


def new_panels(
    title: str, note: str, count: int, columns: int = 3, width: int = 11, height: float = 3.5
) -> tuple[Figure, list[Axes]]:
    """`width` is the figure's and `height` a panel's, in inches."""
    rows = math.ceil(count / columns)
    title, note = wrapped(printable(title), 12 * width), wrapped(printable(note), 14 * width)
    margin = max(0.155 * width, 0.17 * (title.count("\n") + note.count("\n") + 2))
    figure = PaperFigure(figsize=(width, margin + height * rows), layout="constrained")
    figure.suptitle(title, fontsize=10, parse_math=False)
    figure.supxlabel(note, fontsize=8, color="#444444", parse_math=False)
    plots = [figure.add_subplot(rows, min(count, columns), index + 1) for index in range(count)]
    for plot in plots:
        plot.spines[["top", "right"]].set_visible(False)
        plot.grid(axis="y", color="#dddddd")
        plot.set_axisbelow(True)
    return figure, plots


def label_above(plot: Axes, text: str, x: float, y: float) -> None:
    def coordinates(_renderer: object) -> Transform:
        """The scale is chosen later, and a logarithmic one has a foot but no zero."""
        return plot.transData if y or plot.get_yscale() != "log" else plot.get_xaxis_transform()

    style: dict[str, Any] = {"ha": "center", "rotation": 90, "fontsize": 7}
    plot.annotate(text, (x, y), (0, 3), coordinates, "offset points", **style)


def _fit(legend: Legend) -> None:
    for text in legend.get_texts():
        lines = (wrapped(line, 32) for line in text.get_text().split("\n"))
        text.set(text="\n".join(lines), parse_math=False)


def side_legend(plot: Axes, keys: Sequence[Artist]) -> None:
    legend = plot.legend(
        handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )
    _fit(legend)


def legend_beside(figure: Figure, keys: Sequence[Artist]) -> None:
    """One for all its panels."""
    if keys:
        legend = figure.legend(handles=keys, loc="outside right center", frameon=False, fontsize=8)
        _fit(legend)


def brief(column: str, value: float, digits: int = 9) -> str:
    """A percentage, or a number with a prefix such as M."""
    rounded = float(f"{value:.{digits}g}")
    if is_overhead(column):
        return f"{round(100 * rounded, 9):z,.9g}%"
    power = min(int(math.log10(max(abs(rounded), 1))) // 3, 4)
    return f"{rounded / 1000**power:z.9g}{['', 'k', 'M', 'G', 'T'][power]}"


def _floor(column: str, values: pd.Series) -> float:
    """Below this, a value is as good as zero."""
    return 0.01 if is_overhead(column) else min(1.0, values[values > 0].min())


def is_wide(column: str, values: pd.Series) -> bool:
    """Whether they span so many decades that they need a logarithmic scale."""
    return bool(values.max() > 100 * max(values.min(), _floor(column, values)))


def linear_below(column: str, values: pd.Series) -> float:
    """Where a logarithmic scale turns linear to reach zero; or 0, if it need not."""
    floor = _floor(column, values)
    return 0 if values.min() >= floor else float(10 ** math.floor(math.log10(floor)))


def scale_axis(
    plot: Axes, which: Literal["x", "y"], column: str, values: pd.Series, log: bool | None = None
) -> None:
    """Logarithmic if `log` says so, or by default where `values` span decades."""
    axis, rescale = (plot.xaxis, plot.set_xscale) if which == "x" else (plot.yaxis, plot.set_yscale)
    if not (is_wide(column, values) if log is None else log):
        plot.locator_params(axis=which, nbins=4 if which == "x" else "auto")
    elif linear := linear_below(column, values):
        rescale("symlog", linthresh=linear, linscale=0.7)
    else:
        rescale("log")
        axis.set_major_locator(LogLocator(subs=(1,) if is_wide(column, values) else (1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
    plot.autoscale_view()
    axis.set_major_formatter(lambda value, _: brief(column, value))


def places_of(bars: pd.DataFrame, series: Sequence[str]) -> tuple[pd.Series, float]:
    """Where each lies across, by its group and its series, and how wide it is."""
    within, width = pd.Index(series).get_indexer(pd.Index(bars["series"])), 0.8 / len(series)
    places = pd.factorize(bars["group"])[0] + (within + 0.5) * width - 0.4
    return pd.Series(places, index=bars.index), width


def placed_bars(plot: Axes, bars: pd.DataFrame, series: Sequence[str]) -> pd.Series:
    """`bars` has a group, one of the `series`, a height and a status for each. Gives their
    positions."""
    (positions, width), colours = places_of(bars, series), colours_for(list(map(str, series)))
    for position, (_, bar) in zip(positions, bars.iterrows(), strict=True):
        if pd.isna(bar["height"]):
            label = "no value" if bar["status"] in ("ok", "limit") else bar["status"]
            label_above(plot, label, position, 0)
            continue
        hatch = LOWER_BOUND_HATCH if bar["status"] == "limit" else None
        colour = colours[str(bar["series"])]
        plot.bar(position, bar["height"], width, color=colour, hatch=hatch, edgecolor="white")
    groups = list(bars["group"].unique())
    plot.set_xticks(range(len(groups)), groups, parse_math=False)
    plot.set_xlim(-0.5, len(groups) - 0.5)
    return positions


def bar_keys(bars: pd.DataFrame, series: Sequence[str], hatched: str = "") -> list[Patch]:
    colours = colours_for(list(map(str, series)))
    keys = [Patch(color=colour, label=name) for name, colour in colours.items() if name]
    if (bars["status"] == "limit").any():
        keys.append(
            Patch(facecolor="#888888", edgecolor="white", hatch=LOWER_BOUND_HATCH, label=hatched)
        )
    return keys


def grouped_bars(
    plot: Axes, bars: pd.DataFrame, hatched: str = "stopped at a limit:\na lower bound"
) -> pd.Series:
    """As placed_bars(), with a legend of their own."""
    series, groups = list(bars["series"].unique()), bars["group"].unique()
    positions = placed_bars(plot, bars, series)
    if len(groups) * max(map(len, groups)) > 110:
        for label in plot.get_xticklabels():
            label.set(rotation=40, ha="right")
    if keys := bar_keys(bars, series, hatched):
        side_legend(plot, keys)
    return positions


def overhead_scale(plot: Axes, percentages: pd.Series) -> None:
    """Logarithmic where overheads span decades, and linear near zero."""
    if percentages.max() > 100:
        plot.set_yscale("symlog", linthresh=1, linscale=0.7)
        plot.set_ylim(min(2 * percentages.min(), -0.5), 6 * percentages.max())  # room for labels
    plot.yaxis.set_major_formatter(lambda value, _: f"{value:,g}%")
    plot.axhline(0, color="black", linewidth=0.8)


def short_names(workloads: pd.Series) -> pd.Series:
    return workloads.map(lambda name: Path(name).name)


def overhead_bars(
    plot: Axes,
    points: pd.DataFrame,
    groups: pd.Series,
    series: pd.Series,
    whiskers: pd.DataFrame | None = None,
) -> None:
    """`whiskers` has the `min` and `max` overhead of some of the points, under their index."""
    heights = 100 * points["overhead"]
    bars = {"group": groups, "series": series, "height": heights, "status": points["status"]}
    positions = grouped_bars(plot, pd.DataFrame(bars))
    spans = pd.DataFrame(columns=["min", "max"]) if whiskers is None else whiskers[["min", "max"]]
    for _, point in (
        points.assign(position=positions).join(spans).dropna(subset="overhead").iterrows()
    ):
        position, top = point["position"], max(100 * point["overhead"], 0)
        if pd.notna(point["max"]):
            low, high = 100 * point["min"], 100 * point["max"]
            plot.plot([position] * 2, [low, high], color="black", linewidth=1, marker="_")
            top = max(top, high)
        label_above(plot, show_overhead(point["overhead"], point["status"]), position, top)
    plot.update_datalim([(0, 1)])  # so that noise is not drawn large
    plot.margins(y=0.15)
    overhead_scale(plot, heights)


def count_bars(
    plot: Axes,
    counts: pd.Series,
    groups: pd.Series,
    series: pd.Series,
    exact: pd.Series | None = None,
) -> None:
    """On a logarithmic scale. A count that is not `exact` is a lower bound."""
    status = "ok" if exact is None else exact.map({True: "ok", False: "limit"})
    bars = pd.DataFrame({"group": groups, "series": series, "height": counts, "status": status})
    positions = grouped_bars(plot, bars, "the most tried:\na lower bound")
    for position, count in zip(positions, counts, strict=True):
        label_above(plot, f"{count:,.0f}", position, count)
    plot.set_yscale("symlog", linthresh=1)
    plot.set_ylim(0, 5 * counts.max())
    plot.yaxis.set_major_formatter(lambda value, _: f"{value:,g}")


def as_bars(heights: pd.DataFrame) -> pd.DataFrame:
    """Its rows are the groups, and its columns the series."""
    rows = heights.rename_axis(index="group").reset_index()
    return rows.melt("group", var_name="series", value_name="height").assign(status="ok")


def cycle_bars(plot: Axes, cycles: pd.DataFrame) -> None:
    bars = as_bars(cycles)
    positions = grouped_bars(plot, bars)
    for position, height in zip(positions, bars["height"], strict=True):
        if pd.notna(height):
            label_above(plot, f"{height:,.0f}", position, height)
    plot.set(ylabel="cycles", ymargin=0.15)


def published_line(plot: Axes, overhead: float, text: str) -> None:
    label = f"published:\n{text} {overhead:.0%}"
    line = plot.axhline(100 * overhead, color="#444444", linestyle="--", linewidth=1, label=label)
    legend = plot.get_legend()
    side_legend(plot, [*filter(None, legend.legend_handles if legend else []), line])


def axis_labels(table: pd.DataFrame, axes: list[str], named: bool) -> list[str]:
    """A file goes by its name, unless another on its axis has the same."""

    def labels(axis: str) -> list[str]:
        texts = shown_values(table, axis)
        short = {text: Path(text).name if text.startswith("/") else text for text in set(texts)}
        if len(set(short.values())) == len(short):
            texts = [short[text] for text in texts]
        return [f"{axis}={text}" for text in texts] if named else texts

    joined = [printable(", ".join(row)) for row in zip(*map(labels, axes), strict=True)]
    return joined if axes else [""] * len(table)
