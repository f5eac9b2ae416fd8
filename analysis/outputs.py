"""What a study leaves in its folder."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, cast

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import charts, claims, front, front_charts, means, policies, scoreboard
from teesim.analysis.causes import judge_with_causes
from teesim.analysis.crosscheck import page as crosscheck_page
from teesim.analysis.crosscheck import parts as crosscheck_parts
from teesim.analysis.importance import importances
from teesim.analysis.report import Section, Table, render
from teesim.analysis.saving import Saver
from teesim.analysis.stacks import cycle_stacks
from teesim.analysis.table import csv_text, part, summary, table_of, varied_axes
from teesim.analysis.validation import page, parts
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import Study
from teesim.settings.declarations import show
from teesim.store.database import Store
from teesim.store.points import StoredPoint


class Analysis(Protocol):
    """Of one figure. Each method takes the table of the whole reproduction."""

    def grid(self, table: pd.DataFrame) -> pd.DataFrame: ...
    def draw(self, table: pd.DataFrame, note: str) -> Figure: ...
    def judge(self, table: pd.DataFrame) -> list[dict[str, str]]: ...


@dataclass
class Outputs:
    table: pd.DataFrame
    failures: list[str] = field(default_factory=list)  # of a computer, for each point that had one
    claims: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=claims.COLUMNS))
    front: pd.DataFrame = field(default_factory=pd.DataFrame)
    highlights: list[pd.DataFrame] = field(default_factory=list)  # for a terminal
    remarks: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)  # by name
    unwritten: str | None = None  # why some are not in the folder


def _assignments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={show(key, value)}" for key, value in settings.items())


def _note(experiment: Experiment, *parts: Experiment) -> str:
    def named(key: str) -> str:
        return " and ".join(Path(value).name for value in experiment.values_of(key))

    rv8 = any("rv8/" in str(each.values_of("workload")) for each in (experiment, *parts))
    stand_in = " The RV8 programs are equivalents, not the originals." if rv8 else ""
    return f"Simulated on {named('platform')} at {named('scale')} scale.{stand_in}"


def _section(experiment: Experiment) -> Section:
    remarks = [_note(experiment)]
    if experiment.fixed:
        remarks.append(f"At every point: {_assignments(experiment.fixed_at_scale)}.")
    if experiment.baseline:
        compared = experiment.metric or "the run phase, or the metric under overhead_of,"
        remarks.append(
            f"Overhead compares {compared} with the same point under "
            f"{_assignments(experiment.baseline)}. ≥ marks a run that was stopped at a limit, "
            "and so gives a lower bound."
        )
    if (goal := experiment.goal) and goal.constraints:
        remarks.append(f"Constraints: {', '.join(each.text for each in goal.constraints)}.")
    return Section(experiment.description or Path(experiment.name).name, remarks)


def _analysis_of(experiment: str) -> Analysis | None:
    """An experiment with a dot in its name only supports the figure before the dot."""
    if "." in experiment:
        return None
    if experiment.startswith("validation/"):
        return parts.Part(experiment)
    if experiment.startswith("crosscheck/"):
        return crosscheck_parts.Part(experiment)
    module = experiment.replace("/", "_").replace("-", "_")
    return cast(Analysis, importlib.import_module(f"teesim.analysis.papers.{module}"))


def figure_tables(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The numbers behind each published figure in a reproduction's table."""
    analyses = map(_analysis_of, table["experiment"].unique())
    return [analysis.grid(table) for analysis in analyses if analysis]


class _Writer:
    def __init__(self, study: Study, table: pd.DataFrame, bare: bool) -> None:
        self._study, self._bare = study, bare
        self._saver = Saver()
        self.outputs = Outputs(table, remarks=study.caveats)
        changes = _assignments({k: v for k, v in study.overrides.items() if k != "scale"})
        self._caveat = f"Changed from the paper's set-up: {changes}." if changes else ""

    def write(self, name: str, content: str | bytes) -> None:
        self.outputs.files[name] = content.encode() if isinstance(content, str) else content

    def _save(self, figure: Figure, name: str) -> bytes:
        """Gives the SVG."""
        if self._bare:
            for text in figure.texts:
                text.set_text("")
        saved = self._saver.files_of(figure)
        for form, content in saved.items():
            self.write(f"{name}.{form}", content)
        return saved["svg"]

    def _front(
        self, experiment: Experiment, rows: pd.DataFrame, section: Section, stem: str
    ) -> None:
        assert experiment.goal
        goal, title, note = experiment.goal, section.heading, _note(experiment)
        tried = front.candidates(rows, goal)
        best = front.front_of(tried, goal)
        shares = importances(tried[tried["measured"]], list(goal.objectives), varied_axes(tried))
        self.outputs.front = best
        self.write(f"{stem}front.csv", csv_text(best))
        figure = front_charts.front_figure(tried, goal, title, note)
        section.figures["The Pareto front"] = self._save(figure, f"{stem}front")
        shown = front.summary(best, goal)
        tables = [Table("The Pareto front", shown, best.assign(front=best.index))]
        if not shares.empty:
            self.write(f"{stem}importance.csv", csv_text(shares.reset_index()))
            figure = front_charts.importance_figure(shares, title, note)
            section.figures["Which settings matter"] = self._save(figure, f"{stem}importance")
            shown = shares.map("{:.1%}".format).reset_index()
            tables.append(Table("Which settings matter", shown, shares.reset_index()))
        section.tables += tables
        self.outputs.highlights += [each.shown for each in tables]

    def sweep(
        self, experiment: Experiment, rows: pd.DataFrame, section: Section, stem: str
    ) -> None:
        title, note = section.heading, _note(experiment)
        if self._study.verb != "explore":
            self.outputs.highlights.append(summary(rows))
            draw = policies.sweep_figure if policies.OPTIMUM in rows else charts.sweep_figure
            section.figures["A chart of the points"] = self._save(
                draw(rows, title, note), f"{stem}figure"
            )
        if means.has_repeats(rows):
            averaged = means.over_seeds(rows)
            self.write(f"{stem}means.csv", csv_text(averaged))
            shown = means.summary(averaged)
            section.tables.append(Table("Means, with 95% confidence intervals", shown, averaged))
            self.outputs.highlights += [shown] * (self._study.verb != "explore")
        if experiment.goal:
            self._front(experiment, rows, section, stem)
            rows, note = self.outputs.front, f"{note} These are the candidates on the front."
        if len(rows) and (stacks := cycle_stacks(rows, title, note)):
            section.figures["Cycles by cause and by owner"] = self._save(stacks, f"{stem}cycles")

    def figure(self, experiment: Experiment, section: Section) -> list[dict[str, str]]:
        """One of a paper's. Gives its claims."""
        if not (analysis := _analysis_of(experiment.name)):
            return []
        table, name = self.outputs.table, experiment.name
        own = [each for each in self._study.experiments if each.figure == name]
        notes = [_note(experiment, *own), self._caveat, self._study.omissions.get(name)]
        figure = analysis.draw(table, " ".join(filter(None, notes)))
        section.figures["A chart of the table below"] = self._save(figure, name.replace("/", "-"))
        section.tables.append(Table("The figure's numbers", grid := analysis.grid(table)))
        self.outputs.highlights.append(grid)
        return judge_with_causes(analysis.judge, table, own)

    def scoreboard(self) -> Section:
        tally = scoreboard.tally(self.outputs.claims)
        self.write("scoreboard.csv", csv_text(tally))
        self.outputs.highlights.append(tally)
        scales = {scale for each in self._study.experiments for scale in each.values_of("scale")}
        note = f"At {' and '.join(sorted(scales))} scale. {self._caveat}"
        figure = self._save(scoreboard.draw(tally, note), "scoreboard")
        table = Table("Verdicts by paper", tally)
        return Section("Scoreboard", [], {"A chart of the table below": figure}, [table])

    def verdicts(self, rows: list[dict[str, str]]) -> Table:
        table, experiments, caveat = self.outputs.table, self._study.experiments, self._caveat
        verdicts = self.outputs.claims = pd.DataFrame(
            [row | {"cause": claims.sentences(row["cause"], caveat)} for row in rows],
            columns=claims.COLUMNS,
        )
        self.write("claims.csv", csv_text(verdicts))
        if any(experiment.name.startswith("validation/") for experiment in experiments):
            self.write("accuracy.md", page.render(table, verdicts, caveat))
        if checks := [each for each in experiments if each.name.startswith("crosscheck/")]:
            self.write("crosscheck.md", crosscheck_page.render(checks, table, verdicts, caveat))
        self.outputs.highlights.append(verdicts.drop(columns="cause"))
        return Table("Claims", verdicts)


def render_outputs(
    study: Study, points: list[StoredPoint], store: Store, bare: bool = False
) -> Outputs:
    """A `bare` figure has no title and no note, which a paper puts in its caption."""
    table, folder = table_of(store, points), store.folder
    writer = _Writer(study, table, bare)
    writer.outputs.failures = [point.failure for point in points if point.failure]
    writer.write("results.csv", csv_text(table))
    judged = study.verb == "reproduce" and not study.shards.missing
    sections, verdicts = [], []
    for experiment, stem in zip(study.experiments, study.stems, strict=True):
        if (rows := part(table, experiment.name)).empty:
            continue
        sections.append(section := _section(experiment))
        if judged:
            verdicts += writer.figure(experiment, section)
        elif study.verb != "reproduce":
            writer.sweep(experiment, rows, section, stem)
        columns = experiment.goal.columns if experiment.goal else []
        section.add_points(
            rows, points, store, folder, [*columns, *filter(None, [experiment.metric])]
        )
    names = [
        each.figure if study.verb == "reproduce" else Path(each.name).name
        for each in study.experiments
    ]
    remarks = [*study.caveats, *study.omissions.values()]
    claimed = writer.verdicts(verdicts) if judged else None
    title, first = ", ".join(dict.fromkeys(names)), None
    if len(papers := scoreboard.papers_of(writer.outputs.claims)) > 1:
        title, first = f"the claims of {', '.join(papers)}", writer.scoreboard()
    writer.write("report.html", render(title, remarks, claimed, sections, first))
    return writer.outputs
