"""The look that all figures share, and the figure of a sweep that has none of its own."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from teesim.analysis.table import axes_of, show_axis, show_overhead

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442", "#000000"]
LOWER_BOUND_HATCH = "///"
MOST_GROUPS = 40


def new_figure(title: str, note: str) -> tuple[Figure, Axes]:
    figure, (plot,) = new_panels(title, note, 1)
    return figure, plot


def new_panels(title: str, note: str, count: int, columns: int = 3) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(11, 1.7 + 3.5 * rows), layout="constrained")
    figure.suptitle(textwrap.fill(title, 120), fontsize=11, parse_math=False)
    figure.supxlabel(textwrap.fill(note, 150), fontsize=8, color="#444444", parse_math=False)
    plots = [figure.add_subplot(rows, min(count, columns), index + 1) for index in range(count)]
    for plot in plots:
        plot.spines[["top", "right"]].set_visible(False)
        plot.grid(axis="y", color="#dddddd")
        plot.set_axisbelow(True)
    return figure, plots


def label_above(plot: Axes, text: str, x: float, y: float) -> None:
    style: dict[str, Any] = {"ha": "center", "rotation": 90, "fontsize": 7}
    plot.annotate(text, (x, y), (0, 3), textcoords="offset points", **style)


def side_legend(plot: Axes, keys: Sequence[Artist]) -> None:
    legend = plot.legend(
        handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def grouped_bars(
    plot: Axes, bars: pd.DataFrame, hatched: str = "stopped at a limit:\na lower bound"
) -> pd.Series:
    """`bars` has a group, a series, a height and a status for each. Gives their positions."""
    group_index, groups = pd.factorize(bars["group"])
    series_index, series = pd.factorize(bars["series"])
    width = 0.8 / len(series)
    positions = pd.Series(group_index + (series_index + 0.5) * width - 0.4, index=bars.index)
    for position, index, (_, bar) in zip(positions, series_index, bars.iterrows(), strict=True):
        if pd.isna(bar["height"]):
            label = "no value" if bar["status"] in ("ok", "limit") else bar["status"]
            label_above(plot, label, position, 0)
            continue
        hatch = LOWER_BOUND_HATCH if bar["status"] == "limit" else None
        colour = COLOURS[index % len(COLOURS)]
        plot.bar(position, bar["height"], width, color=colour, hatch=hatch, edgecolor="white")
    crowded = len(groups) * max(map(len, groups)) > 110
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
    plot.set_xticks(range(len(groups)), list(groups), parse_math=False, **slant)
    plot.set_xlim(-0.5, len(groups) - 0.5)

    keys = [
        Patch(color=colour, label=name)
        for name, colour in zip(series, COLOURS, strict=False)
        if name
    ]
    if (bars["status"] == "limit").any():
        keys.append(
            Patch(facecolor="#888888", edgecolor="white", hatch=LOWER_BOUND_HATCH, label=hatched)
        )
    if keys:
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
    def label(axis: str, value: object) -> str:
        text = show_axis(axis, value)
        text = Path(text).name if text.startswith("/") else text
        return f"{axis}={text}" if named else text

    return [", ".join(label(axis, row[axis]) for axis in axes) for _, row in table.iterrows()]


def sweep_figure(table: pd.DataFrame, title: str, note: str) -> Figure:
    """The last axes become series, while the colours last, and the first become groups."""
    groups = [axis for axis in axes_of(table) if table[axis].nunique(dropna=False) > 1]
    series: list[str] = []
    while len(groups) > 1 and math.prod(
        table[axis].nunique() for axis in [groups[-1], *series]
    ) <= len(COLOURS):
        series.insert(0, groups.pop())
    most = MOST_GROUPS * math.prod(table[axis].nunique() for axis in series)
    if len(table) > most:
        note = f"{note} Only the first {most} of {len(table)} points are drawn."
        table = table.head(most)

    relative = "overhead" in table
    measured = table["cycles"].where(table["status"].isin(["ok", "limit"])).astype(float)
    bars = pd.DataFrame(
        {
            "group": axis_labels(table, groups, named=False),
            "series": axis_labels(table, series, named=True),
            "height": 100 * table["overhead"] if relative else measured,
            "status": table["status"],
        }
    )
    figure, plot = new_figure(title, note)
    grouped_bars(plot, bars)
    plot.set_xlabel(", ".join(groups))
    plot.set_ylabel("overhead against the baseline" if relative else "cycles")
    if relative:
        overhead_scale(plot, bars["height"])
    return figure
