"""The commands that simulate one point."""

import os
import posixpath
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from teesim import api, traces
from teesim.cli import completion
from teesim.cli.options import INCOMPLETE, Backend, Json, Platform, Set, Tee, given, pairs
from teesim.display import print_result
from teesim.errors import InputError
from teesim.measure import measure
from teesim.outputs import destinations, write_files
from teesim.recall import recall
from teesim.result import Result

DEFAULT_INTERVAL = "10us"
DEFAULT_INTO = Path("results/files")

Profile = Annotated[bool, Option("--profile", help="Give the cycles of each function.")]
Timeline = Annotated[Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto.")]
Samples = Annotated[Path | None, Option(metavar="FILE", help="Write counters over time, as CSV.")]


def _tracing(profile: bool, timeline: Path | None, samples: Path | None) -> dict[str, Any]:
    """The settings that these options stand for."""
    for path in filter(None, (timeline, samples)):
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: cannot be written; give a file in a folder that exists")
    interval = DEFAULT_INTERVAL if timeline or samples else None
    wanted = {
        "trace.profile": profile,
        "trace.timeline": bool(timeline),
        "trace.interval": interval,
    }
    return given(**wanted)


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


def run(
    workload: Annotated[
        str,
        Argument(
            help="A built-in name, a TOML file or a RISC-V program.",
            autocompletion=completion.workloads,
        ),
    ],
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
    named = given(tee=tee, platform=platform, backend=backend, args=args, stdin=stdin, env=env)
    wanted = [posixpath.normpath("/" + path.lstrip("/")) for path in get or []]
    named |= given(files=file, root=root, outputs=wanted)
    values = _tracing(profile, timeline, samples) | pairs("--set", settings)
    job = api.job_for({"workload": workload}, values, named)
    if outputs := job.point.settings["outputs"]:
        destinations(job.point.settings, outputs, into)  # so that a refusal wastes no run
    result = measure(job)
    if outputs:
        _give_back(result, into)
    _conclude(result, as_json, timeline, samples)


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
    named = given(tee=tee, platform=platform, backend=backend, extlib=extlib, extension=extension)
    named |= given(kernel=kernel, initrd=initrd, bootargs=bootargs, stdin=stdin)
    values = _tracing(profile, timeline, samples) | pairs("--set", settings)
    _conclude(api.exec(firmware, values, **named), as_json, timeline, samples)


def _beside_stored(result: Result, stored: Result | None) -> str:
    if not stored:
        return "The study has no result of this point."
    if (result.cycles, result.stdout) == (stored.cycles, stored.stdout):
        return "The stored result has the same cycles and output."
    same_run = result.provenance["key"] == stored.provenance["key"]
    cause = "" if same_run else " Its settings or the files that it ran were different."
    return f"The stored result differs: it has {stored.cycles:,} cycles.{cause}"


def rerun(
    point: Annotated[str, Argument(metavar="DIR:ID", help="A study's folder, and a point's id.")],
    tee: Tee = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    as_json: Json = False,
    profile: Profile = False,
    timeline: Timeline = None,
    samples: Samples = None,
) -> None:
    """Run one point of a study again, and show its output."""
    stored = recall(point)
    values = _tracing(profile, timeline, samples) | pairs("--set", settings)
    named = given(tee=tee, platform=platform, backend=backend)
    result = measure(api.job_for(stored.settings, values, named))
    print(_beside_stored(result, stored.result), file=sys.stderr)
    _conclude(result, as_json, timeline, samples)
