"""`report`: a study's tables, figures and report, written to its folder."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from teesim.common.errors import HostError, InputError, blaming, warn
from teesim.common.reading import read_toml
from teesim.experiments.experiment import Experiment, origin_of
from teesim.experiments.plots import parse_plots
from teesim.experiments.study import Contents, Study, contents_of
from teesim.store.connection import has_locks
from teesim.store.database import Store, open_store
from teesim.store.files import give_files_back
from teesim.workflows.folder import StudyFolder, check_out, locked, record

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs

REPORT = "report.html"
NO_LOCKS = "let no other program open the store while a study runs there"


def _plots_in(file: Path) -> object:
    """The rest of it is not parsed, so that may name programs that have gone."""
    return {key.lower(): value for key, value in read_toml(file).items()}.get("plot", [])


def _with_plots_of(file: Path, experiment: Experiment) -> Experiment:
    tables = _plots_in(file)
    with blaming(file):
        (edited := replace(experiment, plots=parse_plots(tables))).check_plots()
    return edited


def _edited(experiment: Experiment) -> Experiment:
    """A file that has become another study has no say in this one's figures."""
    if not (experiment.origin and (file := Path(experiment.origin[0])).is_file()):
        return experiment
    if origin_of(file) == experiment.origin:
        return _with_plots_of(file, experiment)
    if _plots_in(file):
        warn(f"{file} has changed outside its [plot]; to draw that all the same, give it as --plot")
    return experiment


def with_edited_plots(study: Study, file: Path | None = None) -> Study:
    """Those of `file`, or else of each experiment's own file as it is now."""
    if file and study.verb == "reproduce":
        raise InputError("--plot: a reproduction has its own figures; teesim.plot draws others")
    experiments = (_with_plots_of(file, x) if file else _edited(x) for x in study.experiments)
    return replace(study, experiments=list(experiments))


def _rendered_again(store: Store, bare: bool, file: Path | None) -> tuple["Outputs", Contents]:
    """The store takes edited plots, unless one is wrong."""
    from teesim.analysis.reports.outputs import Outputs
    from teesim.analysis.reports.study import render_outputs

    stored, points = contents_of(store)
    study = with_edited_plots(stored, file)
    check_out(study, store.folder)
    outputs = render_outputs(study, points, store, Outputs(bare=bare))
    if [each.plots for each in study.experiments] != [each.plots for each in stored.experiments]:
        written(outputs)
        store.record(study, points)
    return outputs, (study, points)


def publish(
    folder: Path, contents: Contents | None = None, bare: bool = False, plots: Path | None = None
) -> "Outputs":
    """Writes the tables, figures and report: of `contents`, which it records, or of the store's.
    A failure to write them is in the answer, so that the results can still be shown."""
    from teesim.analysis.reports.outputs import Outputs
    from teesim.analysis.reports.study import render_outputs

    with open_store(folder) as store:
        if not contents:
            check_out(contents_of(store)[0], folder)
        with locked(folder):
            if contents:
                record(store, *contents)
                outputs = render_outputs(*contents, store, Outputs())
            else:
                outputs, contents = _rendered_again(store, bare, plots)
            points = contents[1]
            try:
                StudyFolder(folder).write(outputs.files)
                give_files_back(store, points)
            except HostError as error:
                outputs.unwritten = str(error)
        store.settle()
        if store.why_pending:
            print(store.why_pending, file=sys.stderr)
    if not has_locks(folder):
        print(f"The file system of {folder} has no locks; {NO_LOCKS}", file=sys.stderr)
    return outputs


def written(outputs: "Outputs") -> "Outputs":
    if outputs.unwritten:
        raise HostError(f"{outputs.unwritten}. The results are stored; `teesim report` writes it")
    if outputs.undrawn:
        raise InputError(f"{outputs.undrawn[0]}. The results are stored, and need not run again")
    return outputs


def conclude(folder: Path, contents: Contents) -> "Outputs":
    """Publishes a study that has just run. Only now can a misspelt objective be told."""
    from teesim.analysis.tables.front import check_columns

    outputs, first = publish(folder, contents), contents[0].experiments[0]
    if first.goal:
        check_columns(outputs.table, first)
    return outputs


def report_again(folder: Path, bare: bool, plots: Path | None) -> Path:
    written(publish(folder, bare=bare, plots=plots))
    return folder / REPORT
