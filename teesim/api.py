"""The verbs of the command line, for Python. Each loads only the workflow that it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teesim.common.defaults import MERGED
from teesim.jobs.result import Result
from teesim.settings.declarations import Settings
from teesim.workflows.exports import Exports
from teesim.workflows.run import job_for, run_job

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from teesim.experiments.overrides import Given
    from teesim.workflows.confirm.record import Confirmation


def _exports(gdb: int | None, **paths: str | Path | None) -> Exports | None:
    files: dict[str, Any] = {name: Path(path) for name, path in paths.items() if path}
    return Exports(gdb=gdb, **files) if files or gdb is not None else None


def run(
    workload: str | Path | Sequence[str],
    settings: Settings = None,
    *,
    gdb: int | None = None,
    trace: str | Path | None = None,
    **named: Any,
) -> Result:
    """Runs a built-in workload, a workload file or a RISC-V Linux program, in enclaves.

    Settings go in the mapping, or by keyword if their names have no dot:
    `run("rv8/aes", {"memory.fragmentation": 1}, enclaves=4)`.
    It waits for GDB on the port `gdb`, and writes each instruction to the file `trace`.
    """
    return run_job(job_for({"workload": workload}, settings, named), _exports(gdb, trace=trace))


def exec(
    firmware: str | Path,
    settings: Settings = None,
    *,
    dump_dtb: str | Path | None = None,
    gdb: int | None = None,
    trace: str | Path | None = None,
    **named: Any,
) -> Result:
    """Runs a machine-mode ELF file. Settings, `gdb` and `trace` are as for run().

    The device tree that it is given is first written to `dump_dtb`. The setting `dtb` replaces it.
    """
    exports = _exports(gdb, tree=dump_dtb, trace=trace)
    return run_job(job_for({"firmware": firmware}, settings, named), exports)


def rerun(point: str, settings: Settings = None, **named: Any) -> Result:
    """Simulates one point of a study again. `point` is DIR:ID, and settings are as for run()."""
    from teesim.store.references import find_run
    from teesim.workflows.rerun import job_again

    return run_job(job_again(find_run(point), settings, named))


def confirm(
    target: str | Path | Sequence[str],
    settings: Settings = None,
    *,
    backend: str,
    windows: int | None = None,
    jobs: int | None = None,
    **named: Any,
) -> "Confirmation":
    """Replays windows of a run on `backend`, and gives that back end's cycles over Spike's.

    `target` is a workload, or DIR:ID for a point of a study. Settings are as for run().
    """
    from teesim.workflows.confirm.confirmation import run_confirm

    return run_confirm(target, backend, windows, jobs, settings, named)


def sweep(
    experiment: "Given",
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    settings: Settings = None,
    axes: Settings = None,
    repeats: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    memory: str | int | None = None,
) -> "DataFrame":
    """Runs an experiment file, or a mapping of the same shape, and gives a row for each point.

    The store, table, figures and report go to `out`, by default results/NAME.
    """
    from teesim.experiments.overrides import experiment_of
    from teesim.experiments.study import Study
    from teesim.runner.batch import parse_batch
    from teesim.workflows.folder import default_folder
    from teesim.workflows.report import written
    from teesim.workflows.sweep import run_sweep

    loaded = experiment_of(experiment, settings, axes, repeats)
    folder = Path(out or default_folder(Path(loaded.name).stem))
    batch = parse_batch(folder, jobs, scheduler, shard, memory)
    return written(run_sweep(Study([loaded]), batch)).table


def explore(
    experiment: "Given",
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    settings: Settings = None,
    axes: Settings = None,
    repeats: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    memory: str | int | None = None,
) -> "DataFrame":
    """As sweep(), but runs only what its [explore] table leads to, and gives the Pareto front."""
    from teesim.experiments.overrides import experiment_of
    from teesim.runner.batch import parse_batch
    from teesim.workflows.explore import run_explore, search_of
    from teesim.workflows.folder import default_folder
    from teesim.workflows.report import written

    loaded = experiment_of(experiment, settings, axes, repeats)
    folder = Path(out or default_folder(Path(loaded.name).stem))
    batch = parse_batch(folder, jobs, scheduler, shard, memory)
    return written(run_explore(search_of(loaded), batch)).front


def sensitivity(
    experiment: "Given",
    out: str | Path | None = None,
    *,
    method: str = "morris",
    samples: int | None = None,
    vary: str | Sequence[str] = (),
    jobs: int | None = None,
    settings: Settings = None,
    axes: Settings = None,
    repeats: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    memory: str | int | None = None,
) -> "DataFrame":
    """As sweep(), on machines that differ in what the preset only assumes, or in those of `vary`.

    Gives a row for each such setting, the largest effect first. Its `flips` counts the pairs of
    points whose order flips, and whose difference it moves most.
    """
    from teesim.experiments.overrides import experiment_of
    from teesim.runner.batch import parse_batch
    from teesim.workflows.report import written
    from teesim.workflows.sensitivity import folder_for, sensitivity_of
    from teesim.workflows.sweep import run_sweep

    loaded = experiment_of(experiment, settings, axes, repeats)
    batch = parse_batch(Path(out or folder_for(loaded)), jobs, scheduler, shard, memory)
    study = sensitivity_of(loaded, method, samples, [vary] if isinstance(vary, str) else vary)
    return written(run_sweep(study, batch)).effects


def reproduce(
    target: str,
    out: str | Path | None = None,
    *,
    scale: str | None = None,
    jobs: int | None = None,
    settings: Settings = None,
    packages: bool = True,
    scheduler: str | None = None,
    shard: str | None = None,
    memory: str | int | None = None,
) -> "DataFrame":
    """Runs `all`, a paper or one of its figures, and gives a row for each published claim.

    What needs Debian's packages is left out if they cannot be had, or `packages` is false.
    A shard judges no claim.
    """
    from teesim.runner.batch import parse_batch
    from teesim.workflows.folder import default_folder
    from teesim.workflows.report import written
    from teesim.workflows.reproduce import reproduction_of
    from teesim.workflows.sweep import run_sweep

    batch = parse_batch(Path(out or default_folder(target)), jobs, scheduler, shard, memory)
    return written(run_sweep(reproduction_of(target, scale, settings, packages), batch)).claims


def audit(
    settings: Settings = None,
    *,
    scenarios: str | Sequence[str] = (),
    jobs: int | None = None,
    **named: Any,
) -> "DataFrame":
    """Runs threat scenarios, by default all, against `tee` or else every built-in design.

    Gives a row of scenario, tee, outcome and evidence for each. Settings are as for run().
    Raises AuditError if a scenario does not run to an outcome.
    """
    from pandas import DataFrame

    from teesim.workflows.audit import matrix

    chosen = [scenarios] if isinstance(scenarios, str) else scenarios
    findings = matrix.run_audit(chosen, jobs, settings, named)
    matrix.check_complete(findings)
    return DataFrame(findings)


def load(folder: str | Path) -> "DataFrame":
    """The table of the latest sweep or reproduction in `folder`, with nothing simulated."""
    from teesim.analysis.tables.points import read_table

    return read_table(Path(folder))


def means(table: "DataFrame") -> "DataFrame":
    """A sweep's table with its seeds averaged. Each NAME.ci95 is half of a 95% interval."""
    from teesim.analysis.tables.means import over_seeds

    return over_seeds(table)


def report(folder: str | Path, *, bare: bool = False, plot: str | Path | None = None) -> Path:
    """Writes the tables, figures and report in `folder` again, and gives the report's path.

    It draws the [plot] tables of the file `plot`, or else of the study's file as it is now.
    """
    from teesim.workflows.report import report_again

    return report_again(Path(folder), bare, Path(plot) if plot else None)


def plot(study: "DataFrame | str | Path", *, bare: bool = False, **keys: Any) -> "Figure":
    """A Matplotlib figure of a study's folder, or of rows of its table. The keys are a [plot]'s:
    `plot(table, x="enclaves", y="phases.run", series="tee")`.
    """
    from teesim.workflows.figures import plot_of

    return plot_of(study, keys, bare)


def figures(folder: str | Path, *, bare: bool = False) -> "dict[str, Figure]":
    """Every figure that report() would write, as a Matplotlib figure, by the stem of its files."""
    from teesim.workflows.figures import figures_in

    return figures_in(Path(folder), bare)


def compare(a: Result | str | Path, b: Result | str | Path) -> "DataFrame":
    """Gives a table of where the cycles of two runs differ, or those of two studies.

    Each is a result, its JSON file or DIR:ID; or both are the folders of studies.
    """
    from teesim.analysis.tables import comparison

    return comparison.compare(comparison.side_of(a), comparison.side_of(b))


def merge(*folders: str | Path, out: str | Path = MERGED) -> "DataFrame":
    """Joins shards, or whole studies, and gives a row for each point."""
    from teesim.workflows.merge import merge_folders
    from teesim.workflows.report import written

    return written(merge_folders(list(map(Path, folders)), Path(out))).table
