"""The commands that simulate one point."""

import posixpath
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from teesim import api
from teesim.cli import completion
from teesim.cli.display import print_result
from teesim.cli.options import INCOMPLETE, Backend, Json, Platform, Set, Tee, given, pairs
from teesim.common.errors import HostError, InputError
from teesim.common.revision import REVISION, revision_of
from teesim.common.writing import check_file, real_path
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.measure.measure import measure
from teesim.measure.streams import stdout_hash
from teesim.store.database import FILE_NAME
from teesim.store.references import find_run
from teesim.workflows.exports import write_files, write_samples, write_timeline
from teesim.workflows.overwrites import (
    check_apart,
    check_distinct,
    destinations,
    inputs_of,
    sources_of,
)

DEFAULT_INTERVAL = "10us"
DEFAULT_INTO = Path("results/files")
STREAMS = {"standard output": Path("/dev/stdout"), "standard error": Path("/dev/stderr")}

Profile = Annotated[bool, Option("--profile", help="Give the cycles of each function.")]
Timeline = Annotated[Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto.")]
Samples = Annotated[Path | None, Option(metavar="FILE", help="Write counters over time, as CSV.")]


@dataclass(frozen=True)
class _Wanted:
    """What the options ask for beside the simulation."""

    as_json: bool
    profile: bool
    timeline: Path | None
    samples: Path | None
    into: Path | None = None

    @property
    def settings(self) -> dict[str, Any]:
        interval = DEFAULT_INTERVAL if self.timeline or self.samples else None
        wanted = {
            "trace.profile": self.profile,
            "trace.timeline": bool(self.timeline),
            "trace.interval": interval,
        }
        return given(**wanted)

    def measure(self, job: Job) -> Result:
        """Any refusal comes first, so that it wastes no run."""
        settings = job.point.settings
        recordings = given(timeline=self.timeline, samples=self.samples)
        outputs = {f"--{option} {path}": path for option, path in recordings.items()}
        for path in outputs.values():
            check_file(path)
            if real_path(path).name == FILE_NAME:
                raise InputError(f"{path} is the name of a study's store; give another")
        if self.into and (paths := settings["outputs"]):
            got = dict(zip(paths, destinations(settings, paths, self.into), strict=True))
        else:
            got = {}
        others = {f"--get {path}": target for path, target in got.items()}
        check_apart(outputs | others, inputs_of(settings) | sources_of(job))
        # A shell may have sent the result to a file.
        check_distinct(outputs | STREAMS, others)
        return measure(job)

    def conclude(self, result: Result) -> None:
        """A file that cannot be written costs neither the others nor the result."""
        failures = []
        for write, path in (
            (_give_back, self.into if result.settings["outputs"] else None),
            (write_timeline, self.timeline),
            (write_samples, self.samples),
        ):
            try:
                if path:
                    write(result, path)
            except (HostError, InputError) as error:
                failures.append(str(error))
        if self.as_json:
            print(result.model_dump_json(indent=2))
        else:
            print_result(result)
        if failures:
            raise HostError("; ".join(failures))
        raise typer.Exit(0 if result.status == "ok" else INCOMPLETE)


def _give_back(result: Result, folder: Path) -> None:
    if written := write_files(result, folder):
        what = written[0] if len(written) == 1 else f"{len(written)} files in {folder}"
        print(f"Wrote {what}", file=sys.stderr)
    if result.counters.get("output.lost_bytes"):
        raise HostError(
            "the run's output passed its limit, so files may be missing; "
            "ask for fewer, or have the program print less"
        )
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
    paths = [posixpath.normpath("/" + path.lstrip("/")) for path in get or []]
    named |= given(files=file, root=root, outputs=paths)
    wanted = _Wanted(as_json, profile, timeline, samples, into)
    values = wanted.settings | pairs("--set", settings, [*named, "workload"])
    job = api.job_for({"workload": workload}, values, named)
    wanted.conclude(wanted.measure(job))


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
    wanted = _Wanted(as_json, profile, timeline, samples)
    values = wanted.settings | pairs("--set", settings, [*named, "firmware"])
    job = api.job_for({"firmware": firmware}, values, named)
    wanted.conclude(wanted.measure(job))


def _beside_stored(result: Result, stored: Result | None) -> str:
    if not stored:
        return "The study has no result of this point."
    if revision_of(stored.provenance) != REVISION:
        return "An older teesim made the stored result, so the two are not compared."
    if (result.cycles, stdout_hash(result)) == (stored.cycles, stdout_hash(stored)):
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
    stored = find_run(point)
    wanted = _Wanted(as_json, profile, timeline, samples)
    named = given(tee=tee, platform=platform, backend=backend)
    values = wanted.settings | pairs("--set", settings, named)
    job = api.job_again(stored, values, named)
    result = wanted.measure(job)
    print(_beside_stored(result, stored.result), file=sys.stderr)
    wanted.conclude(result)
