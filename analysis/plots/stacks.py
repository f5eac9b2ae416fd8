"""The figure of each point's cycles, stacked by cause and by owner."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.plots.figures import PAPER_WIDTH, axis_labels, brief, new_panels, wrapped
from teesim.analysis.tables.means import has_repeats, means_over
from teesim.analysis.tables.points import varied_axes

MOST_LABELLED, LABEL_WIDTH, LINE_HEIGHT = 200, 44, 0.14
# Paul Tol's muted palette, which has room for every cause, and is safe for colour-blind readers.
# fmt: off
_COLOURS = {
    "breakdown": {
        "issue": "#332288", "branch": "#88CCEE", "icache": "#44AA99", "dcache": "#117733",
        "tlb": "#999933", "divide": "#DDCC77", "system": "#CC6677", "trap": "#882255",
        "device": "#AA4499", "idle": "#DDDDDD",
    },
    "owners": {
        "program": "#332288", "runtime": "#44AA99", "monitor": "#999933", "host": "#CC6677",
        "idle": "#DDDDDD",
    },
}
# fmt: on


def _stack(plot: Axes, points: pd.DataFrame, group: str) -> None:
    colours, count = _COLOURS[group], len(points)
    parts = points.reindex(columns=[f"{group}.{name}" for name in colours]).astype(float).fillna(0)
    ends = parts.cumsum(axis="columns")
    for (name, colour), column in zip(colours.items(), parts, strict=True):
        size, end = parts[column], ends[column]
        if size.any() and count <= MOST_LABELLED:
            plot.barh(range(count), size, left=end - size, color=colour, label=name)
        elif size.any():  # as one shape, since each bar takes a millisecond
            rows, sides = np.arange(count).repeat(2), (end - size, end)
            edges = rows + np.tile([-0.5, 0.5], count)
            low, high = (side.to_numpy()[rows] for side in sides)
            plot.fill_betweenx(edges, low, high, color=colour, lw=0, label=name, rasterized=True)
    plot.set(ylim=(count - 0.5, -0.5), xlim=(0, None), yticks=[], xlabel="cycles")
    plot.xaxis.set_major_formatter(lambda value, _: brief("cycles", value))
    plot.locator_params(axis="x", nbins=4)
    plot.tick_params(labelsize=8)
    plot.grid(False)
    if parts.any(axis=None):
        plot.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=7)


def cycle_stacks(table: pd.DataFrame, title: str, note: str) -> Figure | None:
    """Of the whole run, summed over the harts."""
    points, notes = table, [note]
    if has_repeats(table) and varied_axes(table) != ["seed"]:
        points, notes = means_over(table, ["seed"]), [note, "Repeats are averaged."]
    if not points.filter(like="breakdown.").any(axis=None):
        return None
    axes, labels = varied_axes(points), []
    if len(points) > MOST_LABELLED:
        notes.append(f"The {len(points):,} rows are in the order of the table.")
    else:
        notes += [f"Each row's label gives {', '.join(axes)}."] * bool(axes)
        labels = [
            wrapped(label + f" ({status})" * (status != "ok"), LABEL_WIDTH)
            for label, status in zip(
                axis_labels(points, axes, False), points["status"], strict=True
            )
        ]
    lines = len(labels) * max((each.count("\n") + 1.15 for each in labels), default=0) or 40
    height = 1.3 + LINE_HEIGHT * lines
    figure, plots = new_panels(title, " ".join(notes), 2, 2, PAPER_WIDTH, height)
    for plot, group in zip(plots, _COLOURS, strict=True):
        _stack(plot, points, group)
    plots[0].set_yticks(range(len(labels)), labels, parse_math=False, fontsize=7)
    return figure
