"""From a study's stored points to all of its outputs."""

from pathlib import Path

from teesim.analysis.claims.scoreboard import papers_of
from teesim.analysis.reports.captions import remarks_on
from teesim.analysis.reports.footing import footing_sections
from teesim.analysis.reports.outputs import Outputs
from teesim.analysis.reports.page import Section, render
from teesim.analysis.reports.reproductions import Reproduction
from teesim.analysis.reports.sweeps import Sweep
from teesim.analysis.tables.points import part, table_of
from teesim.experiments.study import Study
from teesim.store.database import Store
from teesim.store.points import StoredPoint


def _title(study: Study) -> str:
    names = [
        each.figure if study.verb == "reproduce" else Path(each.name).name
        for each in study.experiments
    ]
    return ", ".join(dict.fromkeys(names))


def render_outputs(
    study: Study, points: list[StoredPoint], store: Store, bare: bool = False
) -> Outputs:
    """A reproduction is judged only once it has all of its shards."""
    table = table_of(store, points)
    failures = [point.failure for point in points if point.failure]
    outputs = Outputs(table, failures, remarks=study.caveats, bare=bare)
    outputs.add_csv("results", table)
    judged = study.verb == "reproduce" and not study.shards.missing
    reproduction, sections = Reproduction(outputs, study), []
    for experiment, stem in zip(study.experiments, study.stems, strict=True):
        if (rows := part(table, experiment.name)).empty:
            continue
        heading = experiment.description or Path(experiment.name).name
        sections.append(section := Section(heading, remarks_on(experiment)))
        if judged:
            reproduction.add_figure(experiment, section)
        elif study.verb != "reproduce":
            Sweep(outputs, section, experiment, stem).add(rows, searched=study.verb == "explore")
        columns = experiment.goal.columns if experiment.goal else []
        shown = [*columns, *filter(None, [experiment.metric])]
        section.add_points(rows, points, store, store.folder, shown)

    sections += footing_sections(points, table, store)
    title, claims, first = _title(study), None, None
    if judged:
        claims = reproduction.add_claims()
        reproduction.add_pages()
    if len(papers := papers_of(outputs.claims)) > 1:
        title, first = f"the claims of {', '.join(papers)}", reproduction.add_scoreboard()
    remarks = [*study.caveats, *study.omissions.values()]
    outputs.add_text("report.html", render(title, remarks, claims, sections, first))
    return outputs
