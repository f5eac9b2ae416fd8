"""The figures, tables and verdict of a study that was repeated across its preset's assumptions."""

import numpy as np
import pandas as pd

from teesim.analysis.plots.arranging import HIGH, LOW
from teesim.analysis.plots.charts import labels_of
from teesim.analysis.plots.effects import effects_figure
from teesim.analysis.reports.captions import note_on
from teesim.analysis.reports.page import Table
from teesim.analysis.reports.sweeps import Sweep, asked_columns
from teesim.analysis.tables import sensitivity
from teesim.analysis.tables.means import means_over
from teesim.analysis.tables.points import INTERVAL, axes_of, finished, is_overhead, measure_of
from teesim.analysis.tables.sensitivity import FLIPS, PARTS, TIES
from teesim.analysis.tables.text import percent, show_value
from teesim.common.errors import InputError
from teesim.experiments.assumptions import Assumptions
from teesim.settings.declarations import SETTINGS, show
from teesim.settings.ranges import show_range

MOST_SHOWN = 10  # of the settings and of the pairs, on a terminal
_MEANINGS = {
    "morris": "mean change of {} from one end of the range to the other",
    "sobol": "standard deviation of {} that the setting has a part in",
}


class Sensitivity:
    def __init__(self, sweep: Sweep, assumptions: Assumptions, rows: pd.DataFrame) -> None:
        self._sweep, self._assumptions, self._rows = sweep, assumptions, rows
        self._keys, self._machines = list(assumptions.ranges), assumptions.machines
        self._means = means_over(rows, ["seed"])
        own = [axis for axis in axes_of(self._means) if axis not in self._keys]
        self._axes = [axis for axis in own if rows[axis].nunique(dropna=False) > 1]
        self._title, self._note = sweep.section.heading, note_on(sweep.experiment)

    def _machine_of(self, rows: pd.DataFrame) -> list[tuple[object, ...]]:
        return list(rows[self._keys].itertuples(index=False, name=None))

    def _point_of(self, rows: pd.DataFrame) -> pd.Series:
        return labels_of(rows, self._axes, named=True).replace("", "the only point")

    def _outcomes(self, column: str) -> pd.DataFrame:
        """A row for each machine, and a column for each point that has a value on the preset."""
        means = self._means
        values = means.reindex(columns=[column])[column].where(finished(means)).astype(float)
        by_point: dict[str, dict[object, float]] = {}
        for point, machine, value in zip(
            self._point_of(means), self._machine_of(means), values, strict=True
        ):
            by_point.setdefault(point, {})[machine] = value
        table = pd.DataFrame(
            {point: [own.get(x, np.nan) for x in self._machines] for point, own in by_point.items()}
        )
        return table.loc[:, table.iloc[0].notna()]

    def _add_plots(self, columns: list[str]) -> None:
        """Of the preset's own points."""
        rows = self._rows[[each == self._machines[0] for each in self._machine_of(self._rows)]]
        points, whiskers = self._point_of(rows), {}
        for column in columns:
            outcomes = self._outcomes(column)
            whiskers[column + LOW] = points.map(outcomes.min())
            whiskers[column + HIGH] = points.map(outcomes.max())
        if len(rows):
            drawn = rows.drop(columns=self._keys).assign(**whiskers)
            self._sweep.add_plots(drawn, self._title, self._note)

    def _add_table(
        self, caption: str, stem: str, numbers: pd.DataFrame, shown: pd.DataFrame
    ) -> None:
        self._sweep.outputs.add_csv(self._sweep.stem + stem, numbers)
        if len(shown):
            self._sweep.section.tables.append(Table(caption, shown, numbers))
            self._sweep.outputs.highlights.append(shown.head(MOST_SHOWN))

    def _add_spread(self, outcomes: pd.DataFrame, measure: str) -> None:
        ends = {f"{measure} on the preset": outcomes.iloc[0]}
        numbers = pd.DataFrame(ends | {"least": outcomes.min(), "most": outcomes.max()})
        shown = numbers.map(lambda value: show_value(measure, value))
        shown, numbers = (each.rename_axis("point").reset_index() for each in (shown, numbers))
        self._sweep.add_table(Table("Each point, over all machines", shown, numbers))

    def _add_ranking(self, ranked: pd.DataFrame, pairs: pd.DataFrame, measure: str) -> None:
        preset, ranges, keys = self._assumptions.preset, self._assumptions.ranges, ranked["setting"]
        ranked.insert(1, "value", [show(key, preset[key]) for key in keys])
        ranked.insert(2, "range", [show_range(SETTINGS[key].kind, ranges[key]) for key in keys])
        blamed = pairs["setting"][pairs["change"] == FLIPS]
        self._sweep.outputs.effects = ranked = ranked.assign(
            flips=[int((blamed == key).sum()) for key in keys]
        )
        shares = ranked.select_dtypes("float").map(percent, na_action="ignore").fillna("")
        shown = ranked.assign(**dict(shares)).drop(columns=["flips", "effect" + INTERVAL])
        shown["effect"] += " ± " + shares["effect" + INTERVAL]
        self._add_table("What each assumed value does", "sensitivity", ranked, shown)
        meaning = _MEANINGS[self._assumptions.method].format(measure)
        figure = effects_figure(ranked, meaning, self._title, self._note)
        self._sweep.add_figure("The effect of each assumed value", "sensitivity", figure)
        unit = (
            "in percentage points" if is_overhead(measure) else "as a share of the preset's result"
        )
        self._sweep.remark(f"An effect is the {meaning}, {unit}, at the point where it is largest.")
        if len(ranked) > MOST_SHOWN:
            self._sweep.outputs.remarks.append("The smaller effects are in sensitivity.csv.")
        if "total_order" in ranked and ranked[["first_order", "total_order"]].gt(1.1).any(
            axis=None
        ):
            self._sweep.remark("A share well above 100% means that --samples is too low.")

    def _add_pairs(self, pairs: pd.DataFrame, measure: str) -> None:
        gaps = pairs[["on_preset", "least", "most"]].map(lambda gap: show_value(measure, gap))
        shown = pairs.assign(**dict(gaps), machines=pairs["machines"].map(percent)).fillna("")
        shown = shown.rename(columns={"on_preset": "b less a", "setting": "moved most by"})
        self._add_table("Pairs whose order changes", "flips", pairs, shown)

    def _scope(self, outcomes: pd.DataFrame) -> list[str]:
        """What the verdict does and does not cover."""
        method, held = self._assumptions.method.capitalize(), self._assumptions.held
        machines = len(set(self._machines[1:]))
        said = [f"{method}'s method tried {machines:,} machines. Values varied: {len(self._keys)}."]
        for why in dict.fromkeys(held.values()):
            said.append(f"Not varied: {', '.join(x for x in held if held[x] == why)}, since {why}.")
        if absent := self._point_of(self._means).nunique() - outcomes.shape[1]:
            said.append(f"Points left out, since they have no value on the preset: {absent:,}.")
        if lacking := int(outcomes.isna().any(axis="columns").sum()):
            said.append(
                f"On {lacking:,} of the machines a point has no value, and results.csv says why. "
                "The samples that have those machines are left out of its effects."
            )
        return said

    def add(self) -> None:
        experiment, rows = self._sweep.experiment, self._rows
        asked = asked_columns(rows, experiment)
        try:
            measure = measure_of(rows, experiment.metric or next(iter(asked), None))
        except InputError as error:
            self._sweep.outputs.undrawn.append(f"{experiment.name}: metric: {error}")
            return
        self._add_plots(list(dict.fromkeys([measure, *asked])))
        outcomes, is_share = self._outcomes(measure), is_overhead(measure)
        self._sweep.remark(*self._scope(outcomes))
        if (ranked := sensitivity.ranking(self._assumptions, outcomes, is_share)).empty:
            self._sweep.remark(f"Too few runs have a value of {measure} to rank anything.")
            return
        changed = sensitivity.changed_pairs(outcomes, is_share)
        pairs = sensitivity.explained(self._assumptions, outcomes, changed)
        self._add_spread(outcomes, measure)
        self._add_ranking(ranked, pairs, measure)
        self._add_pairs(pairs, measure)
        self._sweep.remark(_verdict(changed, outcomes.shape[1], measure))


def _verdict(changed: pd.DataFrame, points: int, measure: str) -> str:
    if points < 2:
        return "One point has no order to flip."
    flips, ties, parts = ((changed["change"] == each).sum() for each in (FLIPS, TIES, PARTS))
    of_all = f"of {points * (points - 1) // 2:,} pairs"
    verdict = f"flips, for {flips:,} {of_all}" if flips else "never flips on these machines"
    return (
        f"The order of the points by {measure} {verdict}."
        + f" The difference vanishes on some machine for {ties:,} {of_all}." * bool(ties)
        + f" A tie on the preset fails on some machine for {parts:,} {of_all}." * bool(parts)
    )
