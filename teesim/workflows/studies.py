"""From what a user names to a study, and from its points to the files in its folder."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teesim.build import debian
from teesim.common.errors import HostError, InputError, blaming, needing_extra
from teesim.experiments.axes import parse_axes
from teesim.experiments.experiment import (
    Experiment,
    load_experiment,
    parse_experiment,
    parse_repeats,
)
from teesim.experiments.study import Study
from teesim.runner.batch import Batch, run_study
from teesim.settings.declarations import Settings, parse_layers
from teesim.settings.workloads import check_parameters, members
from teesim.store.connection import has_locks
from teesim.store.database import Contents, open_store, study_in
from teesim.store.folders import (
    StudyFolder,
    check_inputs,
    check_out,
    give_files_back,
    locked,
    record,
)
from teesim.store.merging import merge_stores
from teesim.workflows.preview import Preview, preview, preview_search
from teesim.workflows.reproduction import select

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs

NO_LOCKS = "let no other program open the store while a study runs there"

Given = str | Path | Mapping[str, Any]  # an experiment file, or a mapping of the same shape


def default_folder(name: str) -> Path:
    return Path("results", name.lower().strip("/").replace("/", "-"))


def _with_suites(experiment: Experiment) -> Experiment:
    """On an axis, a suite gives a point for each of its programs."""
    if "workload" not in experiment.axes:
        return experiment
    values = [
        each
        for value in experiment.axes["workload"]
        for each in (members(value) if isinstance(value, str) else [value])
    ]
    return replace(experiment, axes=experiment.axes | {"workload": values})


def _check_parameters(experiment: Experiment) -> None:
    """A workload ignores the parameters of others, but one that none has is a mistake."""
    tables = [experiment.fixed, experiment.at_paper_scale, experiment.baseline or {}]
    named = [*experiment.values_of("workload"), *(table.get("workload") for table in tables)]
    keys = [*experiment.axes, *(key for table in tables for key in table)]
    with blaming(experiment.name):
        replaced = None not in experiment.values_of("args")
        check_parameters(keys, {name for each in named for name in members(each)}, replaced)


def experiment_of(
    given: Given, settings: Settings = None, axes: Settings = None, repeats: int | None = None
) -> Experiment:
    if isinstance(given, Mapping):
        loaded = parse_experiment("sweep", given, Path.cwd())
    else:
        loaded = load_experiment(Path(given))
    loaded = loaded.overridden(parse_layers(settings), parse_axes(axes or {}, Path.cwd()))
    if repeats is not None:
        loaded = replace(loaded, repeats=parse_repeats(repeats))
    with blaming(loaded.name):
        loaded.dimensions()
    loaded = _with_suites(loaded)
    _check_parameters(loaded)
    return loaded


def search_of(experiment: Experiment) -> Study:
    if not experiment.goal:
        raise InputError(
            f'{experiment.name}: it has no [explore]; add one, with minimise = ["overhead", ...]'
        )
    with needing_extra("explore", "a search"):
        import teesim.workflows.search  # noqa: F401
    return Study([experiment], "explore")


def reproduction_of(target: str, scale: str | None, settings: Settings, packages: bool) -> Study:
    overrides = parse_layers(settings, {"scale": scale} if scale else None)
    selection = select(target.lower().strip("/"), overrides, packages)
    for omission in selection.omissions.values():
        print(omission, file=sys.stderr)
    return Study(selection.experiments, "reproduce", overrides, selection.omissions)


@contextmanager
def _in_folder(study: Study, folder: Path) -> Iterator[Study]:
    """Checks the folder, and builds with its store's pins. The study's grow as it does."""
    check_out(study, folder)
    earlier = study_in(folder)
    with debian.pinned(earlier.pins if earlier else {}) as pins:
        yield replace(study, pins=pins)


def preview_of(study: Study, batch: Batch) -> Preview:
    with _in_folder(study, batch.out):
        if study.verb != "explore":
            return preview(study, batch)
        from teesim.workflows.search import Search

        return preview_search(Search(study.experiments[0], batch.shards), batch)


def publish(folder: Path, contents: Contents | None = None, bare: bool = False) -> "Outputs":
    """Writes the tables, figures and report: of `contents`, which it records, or of the store's.
    A failure to write them is in the answer, so that the results can still be shown."""
    from teesim.analysis.reports.study import render_outputs

    with open_store(folder) as store:
        if not contents:
            check_out(store.contents()[0], folder)
        with locked(folder):
            if contents:
                record(store, *contents)
            study, points = contents or store.contents()
            outputs = render_outputs(study, points, store, bare)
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
    return outputs


def merge(folders: Sequence[Path], out: Path) -> "Outputs":
    return publish(out, merge_stores(folders, out))


def _naming_files(experiment: Experiment) -> list[dict[str, Any]]:
    """Settings among which each axis of a search takes each of its values."""
    firsts = {key: values[0] for key, values in experiment.axes_at_scale.items()}
    places = [{key: each} for key, values in experiment.axes_at_scale.items() for each in values]
    return [given for place in places for given in experiment.runs_at(firsts | place)]


def carry_out(study: Study, batch: Batch) -> "Outputs":
    from teesim.analysis.tables.front import check_columns

    with _in_folder(study, batch.out) as study:
        if study.verb == "explore":
            from teesim.workflows.search import run_search

            check_inputs(_naming_files(study.experiments[0]), batch.out)
            study, points = run_search(study, batch)
        else:
            study, points = run_study(study, batch)
    outputs = publish(batch.out, (study, points))
    if study.experiments[0].goal:
        check_columns(outputs.table, study.experiments[0])
    return outputs
