"""From a study's stored points to all of its outputs."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from teesim.analysis.claims.scoreboard import papers_of
from teesim.analysis.reports.captions import note_on, remarks_on
from teesim.analysis.reports.footing import footing_sections
from teesim.analysis.reports.outputs import Outputs
from teesim.analysis.reports.page import Section, render
from teesim.analysis.reports.reproductions import Reproduction
from teesim.analysis.reports.sweeps import Sweep, asked_columns
from teesim.analysis.tables.enclaves import by_enclave
from teesim.analysis.tables.points import ONE_PLACEMENT, part, rests_on_one_placement, table_of
from teesim.experiments.experiment import Experiment
from teesim.experiments.plots import Plot
from teesim.experiments.study import Study
from teesim.store.database import Store
from teesim.store.points import StoredPoint


def _title(study: Study) -> str:
    names = [
        each.figure if study.verb == "reproduce" else Path(each.name).name
        for each in study.experiments
    ]
    return ", ".join(dict.fromkeys(names))


def _section_of(experiment: Experiment) -> Section:
    return Section(experiment.description or Path(experiment.name).name, remarks_on(experiment))


def figure_of(
    experiment: Experiment, plot: Plot, points: list[StoredPoint], store: Store
) -> Figure:
    """As the report of a sweep would have it."""
    section, rows = _section_of(experiment), part(table_of(store, points), experiment.name)
    sweep = Sweep(Outputs(), section, experiment, "", partial(by_enclave, points, store))
    return sweep.figure_of(rows, plot, section.heading, note_on(experiment))


def render_outputs(
    study: Study, points: list[StoredPoint], store: Store, outputs: Outputs
) -> Outputs:
    """Fills `outputs`. A reproduction is judged only once it has all of its shards."""
    table = outputs.table = table_of(store, points)
    outputs.failures = [point.failure for point in points if point.failure]
    outputs.remarks = study.caveats
    outputs.add_csv("results", table)
    judged = study.verb == "reproduce" and not study.shards.missing
    reproduction, sections = Reproduction(outputs, study), []
    for experiment, stem in zip(study.experiments, study.stems, strict=True):
        if (rows := part(table, experiment.name)).empty:
            continue
        sections.append(section := _section_of(experiment))
        sweep = Sweep(outputs, section, experiment, stem, partial(by_enclave, points, store))
        if judged:
            reproduction.add_figure(experiment, section)
        elif experiment.assumptions:
            from teesim.analysis.reports.sensitivity import Sensitivity  # SALib is slow to load

            Sensitivity(sweep, experiment.assumptions, rows).add()
        elif study.verb != "reproduce":
            sweep.add(rows, searched=study.verb == "explore")
        if rests_on_one_placement(rows).any() and study.verb == "reproduce":
            section.remarks.append(ONE_PLACEMENT)
        elif rests_on_one_placement(rows).any():
            sweep.remark(f"{ONE_PLACEMENT} --repeats 5 gives a mean with its interval.")
        columns = experiment.goal.columns if experiment.goal else []
        shown = [*columns, *asked_columns(rows, experiment)]
        section.add_points(rows, points, store, store.folder, shown)
    if study.shards.missing or "key" not in table or table["key"].isna().any():
        outputs.remarks += outputs.undrawn  # a run that is still to come may have that column
        outputs.undrawn = []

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
