"""LPMP policies side by side: their faults beside the offline optimum, and what those cost."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.plots.drawing import draw
from teesim.analysis.plots.figures import (
    COLOURS,
    MARKERS,
    MOST_GROUPS,
    axis_labels,
    brief,
    grouped_bars,
    label_above,
    new_panels,
    overhead_bars,
    side_legend,
)
from teesim.analysis.tables.points import ONE_PLACEMENT, axes_of, rests_on_one_placement
from teesim.experiments.plots import Plot

POLICY, ENTRIES = "lpmp.policy", "pmp.entries"
FAULTS, OPTIMUM = "lpmp.faults", "lpmp.optimal_faults"
OPTIMUM_LABEL = "offline optimum"


def names(points: pd.DataFrame) -> pd.Series:
    """A file goes by its name, unless another has the same."""
    if POLICY not in points:
        return pd.Series("as run", points.index)
    short = points[POLICY].map(lambda policy: Path(policy).name)
    return short if short.nunique() == points[POLICY].nunique() else points[POLICY]


def optimum_by_entries(points: pd.DataFrame) -> pd.Series:
    """From the first point that has a trace."""
    traced = points.filter(regex=r"^optimal_faults\.").dropna(how="all")
    curve = traced.iloc[0].dropna() if len(traced) else pd.Series(dtype=float)
    return curve.rename(lambda column: int(str(column).partition(".")[2])).sort_index()


def optimum_by(points: pd.DataFrame, groups: pd.Series) -> pd.Series:
    """Traces differ a little between policies, since interrupts fall elsewhere. Takes the least."""
    return points.reindex(columns=[OPTIMUM])[OPTIMUM].groupby(groups, sort=False).min()


def _outdoes_by_fallback(points: pd.DataFrame) -> pd.Series:
    counts = points.reindex(columns=[FAULTS, OPTIMUM, "lpmp.repeated_faults"])
    return (counts[FAULTS] < counts[OPTIMUM]) & (counts["lpmp.repeated_faults"] > 0)


def caveats(points: pd.DataFrame) -> str:
    text = "The optimum is of policies that load only what misses; one that prefetches may beat it."
    if _outdoes_by_fallback(points).any():
        text += " * Stuck instructions made LPMP use NAPOT entries, so that more regions fitted."
    return text + f" {ONE_PLACEMENT}" * bool(rests_on_one_placement(points).any())


def _finished(points: pd.DataFrame, column: str) -> pd.Series:
    return points.reindex(columns=[column])[column].where(points["status"] == "ok").astype(float)


def _count_scale(plot: Axes, label: str, linear: bool = False) -> None:
    low, high = plot.dataLim.intervaly
    if high > 30 * low > 0 and not linear:
        plot.set_yscale("log")
    else:
        plot.set_ylim(0, None)
    plot.yaxis.set_major_formatter(lambda value, _: f"{value:,.0f}")
    plot.set_ylabel(label)


def lines(plot: Axes, points: pd.DataFrame, x: pd.Series, column: str, variant: str = "") -> None:
    """One for each policy. Those of a `variant` are dashed."""
    labels, heights = names(points), _finished(points, column)
    for index, name in enumerate(labels.unique()):
        own = x[labels == name].sort_values()
        plot.plot(
            own,
            heights[own.index],
            "--" if variant else "-",
            color=COLOURS[index % len(COLOURS)],
            marker=MARKERS[index % len(MARKERS)],
            markerfacecolor="none",
            label=f"{name}, {variant}" if variant else name,
        )


def finish_faults(plot: Axes, optimum: pd.Series, linear: bool = False) -> None:
    plot.plot(optimum.index, optimum, color="black", linewidth=2, label=OPTIMUM_LABEL)
    _count_scale(plot, "faults", linear)
    side_legend(plot, plot.get_lines())


def finish_overheads(plot: Axes) -> None:
    plot.yaxis.set_major_formatter(lambda value, _: brief("overhead", value))
    plot.set_ylim(min(0, plot.get_ylim()[0]), None)
    plot.set_ylabel("overhead")


def against_entries(faults: Axes, cost: Axes, points: pd.DataFrame) -> None:
    entries, curve = points[ENTRIES], optimum_by_entries(points)
    lines(faults, points, entries, FAULTS)
    finish_faults(faults, curve[(curve.index >= entries.min()) & (curve.index <= entries.max())])
    if "overhead" in points:
        lines(cost, points, entries, "overhead")
        finish_overheads(cost)
    else:
        lines(cost, points, entries, "phases.run")
        _count_scale(cost, "cycles of the run phase")
    for plot in (faults, cost):
        plot.set_xticks(sorted(entries.unique()))
        plot.set_xlabel(ENTRIES)


def _count_bars(plot: Axes, points: pd.DataFrame, groups: pd.Series, column: str) -> pd.Series:
    heights = points[column].where(points["status"].isin(["ok", "limit"])).astype(float)
    bars = {"group": groups, "series": names(points), "height": heights, "status": points["status"]}
    positions = grouped_bars(plot, pd.DataFrame(bars))
    stars = _outdoes_by_fallback(points).map({True: " *", False: ""})
    for row in heights.dropna().index:
        label_above(plot, f"{heights[row]:,.0f}{stars[row]}", positions[row], heights[row])
    plot.margins(y=0.3)
    return positions


def in_groups(faults: Axes, cost: Axes, points: pd.DataFrame, groups: pd.Series) -> None:
    _count_bars(faults, points, groups, FAULTS)
    optimum = optimum_by(points, groups).reset_index(drop=True)
    marks = faults.hlines(
        optimum, optimum.index - 0.45, optimum.index + 0.45, "black", label=OPTIMUM_LABEL
    )
    _count_scale(faults, "faults")
    if "overhead" in points:
        overhead_bars(cost, points, groups, names(points))
        cost.set_ylabel("overhead")
    else:
        _count_bars(cost, points, groups, "phases.run")
        _count_scale(cost, "cycles of the run phase")
    legend = faults.get_legend()
    side_legend(faults, [*filter(None, legend.legend_handles if legend else []), marks])
    if legend := cost.get_legend():
        legend.remove()


def sweep_figure(table: pd.DataFrame, title: str, note: str) -> Figure:
    """For a sweep that recorded its accesses."""
    varied = [a for a in axes_of(table) if a != POLICY and table[a].nunique(dropna=False) > 1]
    groups = pd.Series(axis_labels(table, varied, named=False), table.index)
    if groups.nunique() > MOST_GROUPS and varied != [ENTRIES]:
        return draw(table, Plot(), title, note)
    figure, (faults, cost) = new_panels(title, f"{note} {caveats(table)}", 2)
    if varied == [ENTRIES]:
        against_entries(faults, cost, table)
    else:
        in_groups(faults, cost, table, groups)
        for plot in (faults, cost):
            plot.set_xlabel(", ".join(varied))
    return figure
