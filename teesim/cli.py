"""The command line."""

import json
import os
import posixpath
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from teesim import api, listing, starting_points, traces
from teesim.auditing.matrix import AuditError, Finding, check_complete
from teesim.display import print_result, print_table
from teesim.doctor import examine
from teesim.errors import HostError, InputError
from teesim.measure import measure
from teesim.outputs import destinations, write_files
from teesim.preview import Preview
from teesim.result import Result
from teesim.settings.declarations import show
from teesim.sources import ROOT

INCOMPLETE, WRONG_INPUT = 1, 2
MOST_ROWS_SHOWN = 60
DEFAULT_INTERVAL = "10us"
DEFAULT_INTO = Path("results/files")

app = typer.Typer(
    help="Simulate RISC-V trusted execution environments, and sweep their design space.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Tee = Annotated[str | None, Option(metavar="NAME|DIR", help="The design (default: coffer).")]
Platform = Annotated[str | None, Option(metavar="NAME|FILE", help="The hardware preset.")]
Backend = Annotated[str | None, Option(metavar="NAME", help="The simulator (default: spike).")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting; see `teesim list settings`."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Profile = Annotated[bool, Option("--profile", help="Give the cycles of each function.")]
Timeline = Annotated[Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto.")]
Samples = Annotated[Path | None, Option(metavar="FILE", help="Write counters over time, as CSV.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="For results (default: results/NAME).")]
Jobs = Annotated[int | None, Option(metavar="N", help="Runs at once (default: one a core).")]
DryRun = Annotated[bool, Option("--dry-run", help="List the points, and simulate nothing.")]


def _pairs(option: str, words: list[str] | None) -> dict[str, str]:
    pairs = {}
    for word in words or []:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"{option} {word}: write it as KEY=VALUE")
        pairs[key.strip()] = value
    return pairs


def _given(**options: object) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value}


def _tracing(profile: bool, timeline: Path | None, samples: Path | None) -> dict[str, Any]:
    """The settings that these options stand for."""
    for path in filter(None, (timeline, samples)):
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: cannot be written; give a file in a folder that exists")
    interval = DEFAULT_INTERVAL if timeline or samples else None
    given = {"trace.profile": profile, "trace.timeline": bool(timeline), "trace.interval": interval}
    return _given(**given)


def _conclude(result: Result, as_json: bool, timeline: Path | None, samples: Path | None) -> None:
    if timeline:
        traces.write_timeline(result, timeline)
    if samples:
        traces.write_samples(result, samples)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        print_result(result)
    raise typer.Exit(0 if result.status == "ok" else INCOMPLETE)


def _give_back(result: Result, folder: Path) -> None:
    if written := write_files(result, folder):
        what = written[0] if len(written) == 1 else f"{len(written)} files in {folder}"
        print(f"Wrote {what}", file=sys.stderr)
    for wanted in result.settings["outputs"]:
        if not any(Path(path).is_relative_to(wanted) for path in result.files):
            print(f"The program left no file at {wanted}", file=sys.stderr)


@app.command()
def run(
    workload: Annotated[str, Argument(help="A built-in name, a TOML file or a RISC-V program.")],
    args: Annotated[list[str] | None, Argument(help="The program's own, after --.")] = None,
    tee: Tee = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    stdin: Annotated[Path | None, Option(metavar="FILE", help="The program's input.")] = None,
    env: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Repeatable.")] = None,
    as_json: Json = False,
    profile: Profile = False,
    timeline: Timeline = None,
    samples: Samples = None,
    file: Annotated[
        list[str] | None, Option(metavar="FILE[=/PATH]", help="Add it, at /NAME. Repeatable.")
    ] = None,
    root: Annotated[Path | None, Option(metavar="DIR", help="The enclave's /.")] = None,
    get: Annotated[
        list[str] | None, Option(metavar="PATH", help="A file or folder to get back. Repeatable.")
    ] = None,
    into: Annotated[Path, Option(metavar="DIR", help="For the files got back.")] = DEFAULT_INTO,
) -> None:
    """Run one program in enclaves."""
    named = _given(tee=tee, platform=platform, backend=backend, args=args, stdin=stdin, env=env)
    wanted = [posixpath.normpath("/" + path.lstrip("/")) for path in get or []]
    named |= _given(files=file, root=root, outputs=wanted)
    values = _tracing(profile, timeline, samples) | _pairs("--set", settings)
    job = api.job_for({"workload": workload}, values, named)
    if outputs := job.point.settings["outputs"]:
        destinations(job.point.settings, outputs, into)  # so that a refusal wastes no run
    result = measure(job)
    if outputs:
        _give_back(result, into)
    _conclude(result, as_json, timeline, samples)


@app.command("exec")
def execute(
    firmware: Annotated[Path, Argument(help="A machine-mode ELF file.")],
    tee: Tee = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    as_json: Json = False,
    kernel: Annotated[Path | None, Option(metavar="FILE", help="For the firmware to boot.")] = None,
    initrd: Annotated[Path | None, Option(metavar="FILE", help="The kernel's initrd.")] = None,
    bootargs: Annotated[str | None, Option(metavar="TEXT", help="Its command line.")] = None,
    stdin: Annotated[Path | None, Option(metavar="FILE", help="Typed at the console.")] = None,
    extlib: Annotated[list[Path] | None, Option(metavar="FILE", help="A Spike library.")] = None,
    extension: Annotated[list[str] | None, Option(metavar="NAME", help="An extension.")] = None,
    profile: Profile = False,
    timeline: Timeline = None,
    samples: Samples = None,
) -> None:
    """Run your own firmware, until it writes tohost or powers off."""
    named = _given(tee=tee, platform=platform, backend=backend, extlib=extlib, extension=extension)
    named |= _given(kernel=kernel, initrd=initrd, bootargs=bootargs, stdin=stdin)
    values = _tracing(profile, timeline, samples) | _pairs("--set", settings)
    _conclude(api.exec(firmware, values, **named), as_json, timeline, samples)


def _print_preview(preview: Preview) -> None:
    rows = [
        (
            point.experiment,
            ", ".join(f"{key}={show(key, value)}" for key, value in point.axes.items()),
            "stored" if stored else "to run",
        )
        for point, stored in preview.points
    ]
    print_table(["experiment", "point", "state"], rows)
    print(f"\n{preview.summary()}")


def _conclude_batch(folder: Path) -> None:
    from teesim.analysis.table import host_failures

    print(f"\nThe report is {folder / 'report.html'}")
    if failures := host_failures(folder):
        raise HostError(f"{len(failures)} points did not run, and will next time: {failures[0]}")


@app.command()
def sweep(
    file: Annotated[Path, Argument(help="An experiment file.")],
    out: Out = None,
    jobs: Jobs = None,
    settings: Set = None,
    axis: Annotated[list[str] | None, Option(metavar="KEY=V1,V2", help="One more axis.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Run every point of an experiment, reusing those stored in --out."""
    from teesim.analysis.table import summary

    axes = {key: values.split(",") for key, values in _pairs("--axis", axis).items()}
    folder = out or api.default_folder(file.stem)
    overrides = _pairs("--set", settings)
    if dry_run:
        _print_preview(api.preview_of([api.study_of(file, overrides, axes)], folder, jobs))
        return
    shown = summary(api.sweep(file, folder, jobs=jobs, settings=overrides, axes=axes))
    print_table(list(shown.columns), shown.head(MOST_ROWS_SHOWN).itertuples(index=False))
    if len(shown) > MOST_ROWS_SHOWN:
        print(f"... and {len(shown) - MOST_ROWS_SHOWN} more in results.csv")
    _conclude_batch(folder)


@app.command()
def reproduce(
    target: Annotated[str, Argument(help="all, a paper, or PAPER/FIGURE.")],
    out: Out = None,
    jobs: Jobs = None,
    settings: Set = None,
    scale: Annotated[str | None, Option(metavar="quick|paper", help="Default: quick.")] = None,
    packages: Annotated[bool, Option(help="Run what needs Debian's packages too.")] = True,
    dry_run: DryRun = False,
) -> None:
    """Simulate a paper's experiments, and judge its claims."""
    from teesim.analysis.outputs import figure_tables

    folder = out or api.default_folder(target)
    overrides = _pairs("--set", settings)
    if dry_run:
        selection, _ = api.selection_of(target, scale, overrides, packages)
        _print_preview(api.preview_of(selection.experiments, folder, jobs))
        return
    claims = api.reproduce(
        target, folder, scale=scale, jobs=jobs, settings=overrides, packages=packages
    )
    for table in (*figure_tables(api.load(folder)), claims.drop(columns="cause")):
        print()
        print_table(list(table.columns), table.itertuples(index=False))
    _conclude_batch(folder)


def _print_findings(findings: list[Finding]) -> None:
    rows = [(each.scenario, Path(each.tee).name, each.outcome, each.evidence) for each in findings]
    print_table(["scenario", "tee", "outcome", "evidence"], rows)
    outcomes: dict[str, dict[str, str]] = {}
    for scenario, tee, outcome, _ in rows:
        outcomes.setdefault(scenario, {})[tee] = outcome
    print()
    tees = outcomes[findings[0].scenario]
    print_table(["scenario", *tees], ([name, *row.values()] for name, row in outcomes.items()))


@app.command()
def audit(
    tee: Annotated[
        str | None, Option(metavar="NAME|DIR", help="The design (default: every built-in one).")
    ] = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    as_json: Json = False,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME", help="Play just this one. Repeatable.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Play threat scenarios in the simulated machine, and show what each design stops."""
    named = _given(tee=tee, platform=platform, backend=backend)
    findings = api.findings_for(scenario or [], jobs, _pairs("--set", settings), named)
    if as_json:
        rows = [
            {"scenario": each.scenario, "tee": each.tee, "outcome": each.outcome}
            for each in findings
            if each.outcome != "error"
        ]
        print(json.dumps(rows, indent=2))
    else:
        _print_findings(findings)
    check_complete(findings)


@app.command("list")
def list_(
    what: Literal["platforms", "tees", "workloads", "experiments", "settings"],
    as_json: Json = False,
    platform: Platform = None,
) -> None:
    """Show what is built in. With --platform, settings show its values and their sources."""
    if what == "settings":
        rows = listing.settings(platform)
    else:
        rows = listing.described(listing.FOLDERS[what])
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        columns = [column for column in rows[0] if column != ("values" if platform else "source")]
        print_table(columns, ([row[column] or "" for column in columns] for row in rows))


@app.command()
def new(
    kind: Annotated[str, Argument(help="policy, placement, replacement or tee.")],
    name: Annotated[str, Argument(help="Of the file or folder to write.")],
) -> None:
    """Write a working plug-in to start from."""
    path = starting_points.new(kind, name)
    print(f"Wrote {path}. To try it:\n  {starting_points.command_to_try(kind, path)}")
    print(f"The headers that it includes are under {ROOT}")


@app.command()
def doctor() -> None:
    """Check that this computer has what teesim needs."""
    findings = list(examine())
    print_table(["", "", ""], ((each.name, each.state, each.detail) for each in findings))
    raise typer.Exit(INCOMPLETE if any(each.state == "FAILED" for each in findings) else 0)


def main() -> None:
    try:
        app(prog_name="teesim")
    except (InputError, HostError, AuditError, OSError) as error:
        print(f"teesim: {error}", file=sys.stderr)
        sys.exit(WRONG_INPUT if isinstance(error, InputError) else INCOMPLETE)
