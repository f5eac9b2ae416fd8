"""The commands that run many points."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from teesim.cli import completion
from teesim.cli.options import Jobs, Packages, Set, given, pairs
from teesim.cli.results import print_outputs
from teesim.cli.tables import print_table

if TYPE_CHECKING:
    from teesim.experiments.experiment import Experiment
    from teesim.experiments.study import Study
    from teesim.runner.batch import Batch
    from teesim.workflows.preview import Preview

File = Annotated[Path, Argument(help="An experiment file.")]
Axis = Annotated[list[str] | None, Option(metavar="KEY=V1,V2", help="One more axis.")]
Repeats = Annotated[int | None, Option(metavar="N", help="Run each point with this many seeds.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="For results (default: results/NAME).")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Run one part of N, counted from 1.")]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="For all runs at once (default: what is free).")
]
DryRun = Annotated[bool, Option("--dry-run", help="List the points, and simulate nothing.")]


def _print_preview(preview: "Preview") -> None:
    from teesim.settings.declarations import show
    from teesim.store.points import id_of

    rows = [
        (
            id_of(point.key),
            point.experiment,
            ", ".join(f"{key}={show(key, value)}" for key, value in point.axes.items()),
            "stored" if stored else "to run",
        )
        for point, stored in preview.points
    ]
    print_table(["id", "experiment", "point", "state"], rows)
    print(f"\n{preview.summary()}")


def _run(study: "Study", batch: "Batch", dry_run: bool) -> None:
    from teesim.workflows.explore import preview_explore, run_explore
    from teesim.workflows.sweep import preview_sweep, run_sweep

    searching = study.verb == "explore"
    run, preview = (run_explore, preview_explore) if searching else (run_sweep, preview_sweep)
    if dry_run:
        _print_preview(preview(study, batch))
        return
    try:
        outputs = run(study, batch)
    except KeyboardInterrupt:
        print("Stopped. What has finished is stored; run it again to go on.", file=sys.stderr)
        raise
    print_outputs(outputs, batch.out)


def _experiment(
    file: Path, settings: list[str] | None, axis: list[str] | None, repeats: int | None
) -> "Experiment":
    from teesim.experiments.overrides import experiment_of

    axes = {key: values.split(",") for key, values in pairs("--axis", axis).items()}
    return experiment_of(file, pairs("--set", settings, axes), axes, repeats)


def sweep(
    file: File,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    shard: Shard = None,
    memory: Memory = None,
    settings: Set = None,
    axis: Axis = None,
    repeats: Repeats = None,
    dry_run: DryRun = False,
) -> None:
    """Run every point of an experiment, reusing those stored in --out."""
    from teesim.experiments.study import Study
    from teesim.runner.batch import parse_batch
    from teesim.workflows.folder import default_folder

    batch = parse_batch(out or default_folder(file.stem), jobs, scheduler, shard, memory)
    _run(Study([_experiment(file, settings, axis, repeats)]), batch, dry_run)


def explore(
    file: File,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    shard: Shard = None,
    memory: Memory = None,
    settings: Set = None,
    axis: Axis = None,
    repeats: Repeats = None,
    dry_run: DryRun = False,
) -> None:
    """Search an experiment's axes for its Pareto front, within a budget of runs."""
    from teesim.runner.batch import parse_batch
    from teesim.workflows.explore import search_of
    from teesim.workflows.folder import default_folder

    batch = parse_batch(out or default_folder(file.stem), jobs, scheduler, shard, memory)
    _run(search_of(_experiment(file, settings, axis, repeats)), batch, dry_run)


def sensitivity(
    file: File,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    shard: Shard = None,
    memory: Memory = None,
    settings: Set = None,
    axis: Axis = None,
    repeats: Repeats = None,
    method: Annotated[str, Option(metavar="morris|sobol", help="How to vary them.")] = "morris",
    samples: Annotated[
        int | None, Option(metavar="N", help="Of the method (default: 6, or 64 for sobol).")
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY", help="Only these, such as 'trap.*'.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Vary what the preset only assumes, and see whether an experiment's order holds."""
    from teesim.runner.batch import parse_batch
    from teesim.workflows.sensitivity import folder_for, sensitivity_of

    experiment = _experiment(file, settings, axis, repeats)
    batch = parse_batch(out or folder_for(experiment), jobs, scheduler, shard, memory)
    _run(sensitivity_of(experiment, method, samples, vary or []), batch, dry_run)


def reproduce(
    target: Annotated[
        str, Argument(help="all, a paper, or PAPER/FIGURE.", autocompletion=completion.targets)
    ],
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    shard: Shard = None,
    memory: Memory = None,
    settings: Set = None,
    scale: Annotated[str | None, Option(metavar="quick|paper", help="Default: quick.")] = None,
    packages: Packages = True,
    dry_run: DryRun = False,
) -> None:
    """Simulate a paper's experiments, and judge its claims."""
    from teesim.runner.batch import parse_batch
    from teesim.workflows.folder import default_folder
    from teesim.workflows.reproduce import reproduction_of

    batch = parse_batch(out or default_folder(target), jobs, scheduler, shard, memory)
    values = pairs("--set", settings, given(scale=scale))
    study = reproduction_of(target, scale, values, packages)
    _run(study, batch, dry_run)
