"""The figures and tables of a user's own experiment, whether swept or searched."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots import charts, fronts, policies
from teesim.analysis.plots.stacks import cycle_stacks
from teesim.analysis.reports.captions import note_on
from teesim.analysis.reports.outputs import Outputs
from teesim.analysis.reports.page import Section, Table
from teesim.analysis.tables import front, means
from teesim.analysis.tables.importance import importances
from teesim.analysis.tables.points import varied_axes
from teesim.analysis.tables.text import summary
from teesim.experiments.experiment import Experiment
from teesim.experiments.goals import Goal


@dataclass(frozen=True)
class Sweep:
    outputs: Outputs
    section: Section
    experiment: Experiment
    stem: str  # what the names of its files begin with

    def add(self, rows: pd.DataFrame, searched: bool) -> None:
        """A search's points are too many and too uneven to show one by one."""
        title, note = self.section.heading, note_on(self.experiment)
        if not searched:
            self.outputs.highlights.append(summary(rows))
            draw = policies.sweep_figure if policies.OPTIMUM in rows else charts.sweep_figure
            self._figure("A chart of the points", "figure", draw(rows, title, note))
        if means.has_repeats(rows):
            averaged = means.over_seeds(rows)
            self.outputs.add_csv(f"{self.stem}means", averaged)
            table = Table("Means, with 95% confidence intervals", means.summary(averaged), averaged)
            self._table(table, highlighted=not searched)
        if self.experiment.goal:
            self._front(rows, self.experiment.goal, title, note)
            rows, note = self.outputs.front, f"{note} These are the candidates on the front."
        if len(rows) and (stacks := cycle_stacks(rows, title, note)):
            self._figure("Cycles by cause and by owner", "cycles", stacks)

    def _front(self, rows: pd.DataFrame, goal: Goal, title: str, note: str) -> None:
        tried = front.candidates(rows, goal)
        best = self.outputs.front = front.front_of(tried, goal)
        caption = "The Pareto front"
        self.outputs.add_csv(f"{self.stem}front", best)
        self._figure(caption, "front", fronts.front_figure(tried, goal, title, note))
        self._table(Table(caption, front.summary(best, goal), best.assign(front=best.index)))

        shares = importances(tried[tried["measured"]], list(goal.objectives), varied_axes(tried))
        if not shares.empty:
            caption, numbers = "Which settings matter", shares.reset_index()
            self.outputs.add_csv(f"{self.stem}importance", numbers)
            self._figure(caption, "importance", fronts.importance_figure(shares, title, note))
            self._table(Table(caption, shares.map("{:.1%}".format).reset_index(), numbers))

    def _figure(self, caption: str, name: str, figure: Figure) -> None:
        self.section.figures[caption] = self.outputs.add_figure(self.stem + name, figure)

    def _table(self, table: Table, highlighted: bool = True) -> None:
        self.section.tables.append(table)
        if highlighted:
            self.outputs.highlights.append(table.shown)
