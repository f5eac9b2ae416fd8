"""The figure and the claims of each of validation's experiments."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim, read_claims
from teesim.analysis.plots.figures import COLOURS, new_panels
from teesim.analysis.validation.silicon.measurements import SERIES, as_text, compare

TARGETS = read_claims(__package__, "targets.toml")
JUDGED_BY_WORST_POINT = {"validation/pipeline"}
FEWEST_POINTS_IN_CURVE = 9


def _draw_series(plot: Axes, name: str, points: pd.DataFrame) -> None:
    places = range(len(points))
    curve = len(points) >= FEWEST_POINTS_IN_CURVE
    sides = (("measured", "silicon", -0.2), ("simulated", "teesim", 0.2))
    for (column, label, shift), colour in zip(sides, COLOURS, strict=False):
        if curve:
            plot.plot(places, points[column], marker="o", markersize=4, color=colour, label=label)
        else:
            beside = [place + shift for place in places]
            plot.bar(beside, points[column], 0.4, color=colour, label=label)
    if curve:
        plot.set_yscale("symlog", linthresh=10)
        plot.yaxis.set_major_formatter(lambda value, _: f"{value:g}")
    labels = points["point"].str.removeprefix("rv8/") + points["fitted"].map({True: "*", False: ""})
    plot.set_xticks(places, list(labels), rotation=40, ha="right", fontsize=8)
    plot.set_title(name, fontsize=9)
    plot.set_ylabel(SERIES[name].unit)


def _judge_target(claim: Claim, points: pd.DataFrame) -> dict[str, str]:
    errors = points["error"].dropna().abs()
    worst = points["point"].loc[errors.index].iloc[errors.argmax()]
    simulated = f"{errors.mean():.1%} on average, {errors.max():.1%} at worst ({worst})"
    judged = errors.max() if claim.id in JUDGED_BY_WORST_POINT else errors.mean()
    return claim.row(simulated, claim.holds(judged))


def _judge_bound(point: pd.Series, number: int) -> dict[str, str]:
    series, measured = SERIES[point["series"]], point["measured"]
    claim = Claim(f"{series.figure}/{number}", "at-most", f"{measured:,.0f} cycles", measured)
    simulated = f"{point['simulated']:,.0f} cycles"
    agrees = claim.holds(point["simulated"])
    return claim.row(simulated, agrees, f"{series.name}. {series.note}" if agrees else "")


@dataclass(frozen=True)
class Part:
    name: str

    def _points(self, table: pd.DataFrame) -> pd.DataFrame:
        points = compare(table)
        return points[points["figure"] == self.name]

    def grid(self, table: pd.DataFrame) -> pd.DataFrame:
        return as_text(self._points(table))

    def draw(self, table: pd.DataFrame, note: str) -> Figure:
        groups = list(self._points(table).groupby("series", sort=False))
        note = f"{note} * marks a point that a value was fitted to."
        figure, plots = new_panels(f"{self.name}: teesim beside silicon", note, len(groups) or 1)
        for plot, (name, points) in zip(plots, groups, strict=False):
            _draw_series(plot, str(name), points)
        if groups:
            plots[0].legend(frameon=False, fontsize=8)
        return figure

    def judge(self, table: pd.DataFrame) -> list[dict[str, str]]:
        """A target is left out unless every point that it rests on was simulated."""
        points, rows = self._points(table), []
        for target, claim in TARGETS.items():
            counted = points[points["target"] == target]
            needed = sum(len(each.points) for each in SERIES.values() if each.target == target)
            if len(counted) == needed:
                rows.append(_judge_target(claim, counted))
        bounds = [name for name, series in SERIES.items() if series.upper_bound]
        for _, point in points[points["series"].isin(bounds)].iterrows():
            rows.append(_judge_bound(point, bounds.index(point["series"]) + 1))
        return rows
