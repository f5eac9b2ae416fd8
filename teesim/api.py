"""The verbs of the command line, for Python. pandas and matplotlib load only when needed."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teesim.auditing import matrix
from teesim.axes import parse_axes
from teesim.batch import run_experiments
from teesim.errors import InputError
from teesim.experiment import Experiment, load_experiment, parse_experiment
from teesim.job import Builder, Job
from teesim.measure import measure
from teesim.outputs import write_files
from teesim.preview import Preview, preview
from teesim.reproduction import Selection, select
from teesim.result import Result
from teesim.settings.declarations import parse_values
from teesim.settings.point import Resolver
from teesim.sources import blaming, flatten
from teesim.store import open_store
from teesim.workloads import check_parameters, members

if TYPE_CHECKING:
    from pandas import DataFrame

Settings = Mapping[str, Any] | None


def _parsed(*layers: Settings) -> dict[str, Any]:
    """A later layer overrides an earlier one."""
    values: dict[str, Any] = {}
    for layer in layers:
        values |= parse_values(flatten(layer or {}), Path.cwd())
    return values


def job_for(*layers: Settings) -> Job:
    """One point, checked and built."""
    point = Resolver().resolve(given := _parsed(*layers))
    check_parameters(given, members(point.settings["workload"]), given.get("args") is not None)
    return Builder().job(point)


def run(workload: str | Path | Sequence[str], settings: Settings = None, **named: Any) -> Result:
    """Runs a built-in workload, a workload file or a RISC-V Linux program, in enclaves.

    Settings go in the mapping, or by keyword if their names have no dot:
    `run("rv8/aes", {"memory.fragmentation": 1}, tee="coffer")`.
    """
    return measure(job_for({"workload": workload}, settings, named))


def exec(firmware: str | Path, settings: Settings = None, **named: Any) -> Result:
    """Runs a machine-mode ELF file. Settings are as for run()."""
    return measure(job_for({"firmware": firmware}, settings, named))


def default_folder(name: str) -> Path:
    return Path("results", name.lower().strip("/").replace("/", "-"))


def _check_jobs(jobs: int | None) -> int | None:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: {jobs} is not allowed; give 1 or more")
    return jobs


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


def _write_outputs(folder: Path) -> None:
    with open_store(folder) as store:
        for key in {point.key for point in store.points()}:
            if (result := store.result(key)) and result.files:
                write_files(result, folder / "files" / key)


def study_of(
    experiment: str | Path | Mapping[str, Any], settings: Settings, axes: Settings
) -> Experiment:
    if isinstance(experiment, Mapping):
        loaded = parse_experiment("sweep", experiment, Path.cwd())
    else:
        loaded = load_experiment(Path(experiment))
    loaded = loaded.overridden(_parsed(settings), parse_axes(axes or {}, Path.cwd()))
    loaded = _with_suites(loaded)
    _check_parameters(loaded)
    return loaded


def selection_of(
    target: str, scale: str | None, settings: Settings, packages: bool
) -> tuple[Selection, dict[str, Any]]:
    """With the settings that override the experiments' own."""
    overrides = _parsed(settings, {"scale": scale} if scale else None)
    selection = select(target.lower().strip("/"), overrides, packages)
    for omission in selection.omissions.values():
        print(omission, file=sys.stderr)
    return selection, overrides


def preview_of(experiments: Sequence[Experiment], out: Path, jobs: int | None) -> Preview:
    return preview(experiments, out, _check_jobs(jobs))


def sweep(
    experiment: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    settings: Settings = None,
    axes: Settings = None,
) -> "DataFrame":
    """Runs an experiment file, or a mapping of the same shape, and gives a row for each point.

    The store, table, figure and report go to `out`, by default results/NAME.
    """
    from teesim.analysis.outputs import write_sweep

    loaded = study_of(experiment, settings, axes)
    folder = Path(out or default_folder(Path(loaded.name).stem))
    run_experiments([loaded], folder, _check_jobs(jobs))
    if any(loaded.values_of("outputs")):
        _write_outputs(folder)
    return write_sweep(loaded, folder)


def reproduce(
    target: str,
    out: str | Path | None = None,
    *,
    scale: str | None = None,
    jobs: int | None = None,
    settings: Settings = None,
    packages: bool = True,
) -> "DataFrame":
    """Runs `all`, a paper or one of its figures, and gives a row for each published claim.

    What needs Debian's packages is left out if they cannot be had, or `packages` is false.
    """
    from teesim.analysis.outputs import write_reproduction

    workers = _check_jobs(jobs)
    selection, overrides = selection_of(target, scale, settings, packages)
    folder = Path(out or default_folder(target))
    run_experiments(selection.experiments, folder, workers)
    return write_reproduction(selection.experiments, overrides, folder, selection.omissions)


def findings_for(
    scenarios: Sequence[str], jobs: int | None, *layers: Settings
) -> list[matrix.Finding]:
    """An audit, with any scenario that did not run to an outcome among the rest."""
    return matrix.audit(_parsed(*layers), scenarios, _check_jobs(jobs))


def audit(
    settings: Settings = None,
    *,
    scenarios: str | Sequence[str] = (),
    jobs: int | None = None,
    **named: Any,
) -> "DataFrame":
    """Plays threat scenarios, by default all, against `tee` or else every built-in design.

    Gives a row of scenario, tee, outcome and evidence for each. Settings are as for run().
    Raises AuditError if a scenario does not run to an outcome.
    """
    from pandas import DataFrame

    chosen = [scenarios] if isinstance(scenarios, str) else scenarios
    findings = findings_for(chosen, jobs, settings, named)
    matrix.check_complete(findings)
    return DataFrame(findings)


def load(folder: str | Path) -> "DataFrame":
    """The table of the latest sweep or reproduction in `folder`, with nothing simulated."""
    from teesim.analysis.table import read_table

    return read_table(Path(folder))
