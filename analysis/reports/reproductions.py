"""The figures, claims, pages and scoreboard of a reproduction."""

import pandas as pd

from teesim.analysis.claims import scoreboard
from teesim.analysis.claims.causes import judge_with_causes
from teesim.analysis.claims.claim import COLUMNS, sentences
from teesim.analysis.claims.judging import Rows
from teesim.analysis.claims.subject import Findings, Subject
from teesim.analysis.reports.captions import assignments, note_on
from teesim.analysis.reports.outputs import Outputs
from teesim.analysis.reports.page import Section, Table
from teesim.analysis.reports.subjects import analysis_of, subject_of
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import Study

CHART = "A chart of the table below"


class Reproduction:
    """Takes each figure, and then gives the claims of them all."""

    def __init__(self, outputs: Outputs, study: Study) -> None:
        self._outputs, self._study = outputs, study
        self._rows: Rows = []
        changes = assignments({k: v for k, v in study.overrides.items() if k != "scale"})
        self._caveat = f"Changed from the paper's set-up: {changes}." if changes else ""

    def add_figure(self, experiment: Experiment, section: Section) -> None:
        if not (analysis := analysis_of(experiment.name)):
            return
        table, name = self._outputs.table, experiment.name
        parts = [each for each in self._study.experiments if each.figure == name]
        omission = self._study.omissions.get(name, "")
        notes = [note_on(experiment, *parts), self._caveat, omission]
        figure = analysis.draw(table, " ".join(filter(None, notes)))
        section.figures[CHART] = self._outputs.add_figure(name.replace("/", "-"), figure)
        section.tables.append(Table("The figure's numbers", grid := analysis.grid(table)))
        self._outputs.highlights.append(grid)
        rows = judge_with_causes(analysis.judge, table, parts)
        self._rows += [row | {"cause": sentences(row["cause"], omission)} for row in rows]

    def add_claims(self) -> Table:
        rows = [row | {"cause": sentences(row["cause"], self._caveat)} for row in self._rows]
        claims = self._outputs.claims = pd.DataFrame(rows, columns=COLUMNS)
        self._outputs.add_csv("claims", claims)
        self._outputs.highlights.append(claims.drop(columns="cause"))
        return Table("Claims", claims)

    def add_pages(self) -> None:
        by_subject: dict[Subject, list[Experiment]] = {}
        for each in self._study.experiments:
            by_subject.setdefault(subject_of(each.name), []).append(each)
        for subject, own in by_subject.items():
            findings = Findings(own, self._outputs.table, self._outputs.claims, self._caveat)
            for name, render in subject.pages.items():
                self._outputs.add_text(name, render(findings))

    def add_scoreboard(self) -> Section:
        tally = scoreboard.tally(self._outputs.claims)
        self._outputs.add_csv("scoreboard", tally)
        self._outputs.highlights.append(tally)
        scales = {scale for each in self._study.experiments for scale in each.values_of("scale")}
        note = f"At {' and '.join(sorted(scales))} scale. {self._caveat}"
        figure = self._outputs.add_figure("scoreboard", scoreboard.draw(tally, note))
        return Section("Scoreboard", [], {CHART: figure}, [Table("Verdicts by paper", tally)])
