"""The figures and tables of a user's own experiment, whether swept or searched."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots import fronts, policies
from teesim.analysis.plots.drawing import draw
from teesim.analysis.plots.stacks import cycle_stacks
from teesim.analysis.reports.captions import note_on
from teesim.analysis.reports.outputs import Outputs
from teesim.analysis.reports.page import Section, Table
from teesim.analysis.tables import front, means
from teesim.analysis.tables.findings import idle_axes
from teesim.analysis.tables.importance import importances
from teesim.analysis.tables.points import column_named, has_repeats, varied_axes
from teesim.analysis.tables.text import summary
from teesim.common.errors import InputError, blaming
from teesim.experiments.columns import OF_EACH_ENCLAVE
from teesim.experiments.experiment import Experiment
from teesim.experiments.goals import Goal
from teesim.experiments.plots import FIRST_NAME, Plot, place_of
from teesim.settings.components import load_design
from teesim.settings.events import EVENTS, Event

CHART = "A chart of the points"


def asked_columns(rows: pd.DataFrame, experiment: Experiment) -> list[str]:
    """Its metric and the results that it plots, so far as the table has them."""
    names = [experiment.metric, *(name for plot in experiment.plots for name in plot.measures)]
    columns = []
    for name in filter(None, names):
        with suppress(InputError):
            columns.append(column_named(rows, name))
    return [each for each in dict.fromkeys(columns) if each in rows]


def _events_of(experiment: Experiment) -> list[Event]:
    """A user's design may have changed since it ran, which must not stop its report."""
    events = []
    for tee in experiment.values_of("tee"):
        with suppress(InputError):
            events += load_design(tee).events
    return list(dict.fromkeys([*events, *EVENTS]))


@dataclass(frozen=True)
class Sweep:
    outputs: Outputs
    section: Section
    experiment: Experiment
    stem: str  # what the names of its files begin with
    by_enclave: Callable[[pd.DataFrame], pd.DataFrame]

    def add(self, rows: pd.DataFrame, searched: bool) -> None:
        """A search's points are too many and too uneven to show one by one."""
        title, note = self.section.heading, note_on(self.experiment)
        asked = asked_columns(rows, self.experiment)
        if self.experiment.plots or not searched:
            self.add_plots(rows, title, note)
        if not searched:
            self.outputs.highlights.append(summary(rows, asked))
            measures = list(dict.fromkeys(["overhead"] * ("overhead" in rows) + asked))
            self.remark(*idle_axes(rows, measures or ["cycles"], _events_of(self.experiment)))
        if has_repeats(rows):
            averaged = means.over_seeds(rows)
            self.outputs.add_csv(f"{self.stem}means", averaged)
            shown = means.summary(averaged, asked)
            table = Table("Means, with 95% confidence intervals", shown, averaged)
            self.add_table(table, highlighted=not searched)
        if self.experiment.goal:
            self._front(rows, self.experiment.goal, title, note)
            rows, note = self.outputs.front, f"{note} These are the candidates on the front."
        if len(rows) and (stacks := cycle_stacks(rows, title, note)):
            self.add_figure("Cycles by cause and by owner", "cycles", stacks)

    def figure_of(self, rows: pd.DataFrame, plot: Plot, title: str, note: str) -> Figure:
        if {each.lower() for each in plot.y} & set(OF_EACH_ENCLAVE):
            rows, note = self.by_enclave(rows), f"{note} Each enclave gives a value."
        return draw(rows, plot, title, note, self.experiment.metric)

    def add_plots(self, rows: pd.DataFrame, title: str, note: str) -> None:
        """Only now can a misspelt counter or metric be told. The other figures are still drawn."""
        plots = self.experiment.plots
        if not plots and policies.OPTIMUM in rows and not self._has_own_metric(rows):
            self.add_figure(CHART, FIRST_NAME, policies.sweep_figure(rows, title, note))
            return
        for number, plot in enumerate(plots or [Plot()], 1):
            place = place_of(number, len(plots)) if plot.measures or plot.kind else "metric"
            try:
                with blaming(f"{self.experiment.name}: {place}"):
                    figure = self.figure_of(rows, plot, title, note)
            except InputError as error:
                self.outputs.undrawn.append(str(error))
                self.section.remarks.append(f"A figure is missing. {error}")
            else:
                self.add_figure(CHART + f": {plot.name}" * (len(plots) > 1), plot.name, figure)

    def _has_own_metric(self, rows: pd.DataFrame) -> bool:
        return bool(self.experiment.metric) and "overhead" not in rows

    def _front(self, rows: pd.DataFrame, goal: Goal, title: str, note: str) -> None:
        tried = front.candidates(rows, goal)
        best = self.outputs.front = front.front_of(tried, goal)
        caption = "The Pareto front"
        self.outputs.add_csv(f"{self.stem}front", best)
        self.add_figure(caption, "front", fronts.front_figure(tried, goal, title, note))
        self.add_table(Table(caption, front.summary(best, goal), best.assign(front=best.index)))

        shares = importances(tried[tried["measured"]], list(goal.objectives), varied_axes(tried))
        if not shares.empty:
            caption, numbers = "Which settings matter", shares.reset_index()
            self.outputs.add_csv(f"{self.stem}importance", numbers)
            self.add_figure(caption, "importance", fronts.importance_figure(shares, title, note))
            self.add_table(Table(caption, shares.map("{:.1%}".format).reset_index(), numbers))

    def remark(self, *sentences: str) -> None:
        self.section.remarks += sentences
        self.outputs.remarks += sentences

    def add_figure(self, caption: str, name: str, figure: Figure) -> None:
        self.section.figures[caption] = self.outputs.add_figure(self.stem + name, figure)

    def add_table(self, table: Table, highlighted: bool = True) -> None:
        self.section.tables.append(table)
        if highlighted:
            self.outputs.highlights.append(table.shown)
