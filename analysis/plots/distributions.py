"""Charts of how a result is spread: a cumulative curve for each series, or a box at each x."""

from typing import Any

from matplotlib.figure import Figure

from teesim.analysis.plots.charts import Chart, labels_of
from teesim.analysis.plots.figures import bar_keys, colours_for, places_of, scale_axis, wrapped
from teesim.analysis.plots.lines import keys_of, looks_of


def _cumulative(chart: Chart) -> Figure:
    chart.lay_out(chart.points["panel"].nunique())
    looks = looks_of(chart, marker="")
    figure, panels = chart.panels(chart.points["panel"], keys_of(looks))
    for plot, _ in panels[1:]:
        plot.sharex(panels[0][0])
    for plot, points in panels:
        for name, own in points.dropna(subset="height").groupby("series", sort=False):
            plot.ecdf(own["height"], lw=1.2, label=name, **looks[str(name)])
        log = chart.log("x") or chart.log("y")
        scale_axis(plot, "x", chart.measure, chart.points["height"], log)
        plot.set_ylim(0, 1.03)
        plot.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    # y is drawn across. So its label is too, unless there is one for x.
    if chart.plot.x_label is None:
        chart.name_axes(panels, chart.label("y"), "cumulative share")
    else:
        chart.name_axes(panels, chart.label("x"), chart.label("y", "cumulative share"))
    return figure


def _boxes(chart: Chart) -> Figure:
    points, series = chart.points, list(chart.points["series"].unique())
    points["group"] = labels_of(points, chart.plot.x).map(lambda label: wrapped(label, 40))
    groups, colours = list(points["group"].unique()), colours_for(series)
    points["place"], width = places_of(points, series)
    chart.notes.append("A box has the quartiles, and its whiskers reach the extremes.")
    chart.lay_out(points["panel"].nunique(), len(groups) * max(2 * len(series) + 1, 3))
    keys = bar_keys(points.assign(status="ok"), series)
    figure, panels = chart.panels(points["panel"], keys, chart.room_below(groups))
    for plot, own in panels:
        for _, box in own.dropna(subset="height").groupby("place"):
            colour = colours[box["series"].iloc[0]]
            line: dict[str, Any] = {"color": colour, "linewidth": 1}
            plot.boxplot(
                box["height"],
                positions=box["place"].head(1),
                widths=0.8 * width,
                whis=(0, 100),
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
                medianprops=line,
                whiskerprops=line,
                capprops=line,
            )
        plot.set_xticks(range(len(groups)), groups, parse_math=False)
        plot.set_xlim(-0.5, len(groups) - 0.5)
        chart.slant(plot)
    chart.scale(panels)
    return figure


def distributions(chart: Chart) -> Figure:
    """A run that was stopped has no place in one."""
    points = chart.points
    points["height"] = points["height"].where(points["status"] == "ok")
    chart.note_missing("height")
    return _boxes(chart) if chart.plot.x else _cumulative(chart)
