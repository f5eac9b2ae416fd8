"""The commands that simulate one point."""

import posixpath
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from teesim.cli import completion
from teesim.cli.options import INCOMPLETE, Backend, Json, Platform, Set, Tee, given, pairs
from teesim.common.errors import HostError

if TYPE_CHECKING:
    from teesim.jobs.result import Result
    from teesim.workflows.exports import Exports

DEFAULT_INTO = Path("results/files")

Profile = Annotated[bool, Option("--profile", help="Give the cycles of each function.")]
Timeline = Annotated[Path | None, Option(metavar="FILE", help="Write a timeline for Perfetto.")]
Samples = Annotated[Path | None, Option(metavar="FILE", help="Write counters over time, as CSV.")]
Trace = Annotated[
    Path | None, Option(metavar="FILE", help="Write each instruction, as Spike does.")
]
Gdb = Annotated[int | None, Option(metavar="PORT", help="Wait for GDB on this computer.")]


def _conclude(result: "Result", exports: "Exports", as_json: bool, shown: int = 0) -> None:
    """The result is shown even if a file cannot be written."""
    from teesim.cli.display import print_result

    failures = exports.write(result)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        print_result(result, shown)
    if failures:
        raise HostError("; ".join(failures))
    raise typer.Exit(0 if result.status == "ok" else INCOMPLETE)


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
    trace: Trace = None,
    gdb: Gdb = None,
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
    from teesim.workflows.exports import Exports
    from teesim.workflows.run import job_for, run_job

    named = given(tee=tee, platform=platform, backend=backend, args=args, stdin=stdin, env=env)
    paths = [posixpath.normpath("/" + path.lstrip("/")) for path in get or []]
    named |= given(files=file, root=root, outputs=paths)
    exports = Exports(profile, timeline, samples, into, trace=trace, gdb=gdb)
    values = exports.settings | pairs("--set", settings, [*named, "workload"])
    job = job_for({"workload": workload}, values, named)
    _conclude(run_job(job, exports), exports, as_json)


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
    dtb: Annotated[Path | None, Option(metavar="FILE", help="Your own device tree.")] = None,
    dump_dtb: Annotated[Path | None, Option(metavar="FILE", help="Write the device tree.")] = None,
    stdin: Annotated[Path | None, Option(metavar="FILE", help="Typed at the console.")] = None,
    extlib: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A library of extensions.")
    ] = None,
    extension: Annotated[list[str] | None, Option(metavar="NAME", help="An extension.")] = None,
    profile: Profile = False,
    timeline: Timeline = None,
    samples: Samples = None,
    trace: Trace = None,
    gdb: Gdb = None,
) -> None:
    """Run your own firmware, until it writes tohost or powers off."""
    from teesim.cli.display import LiveConsole
    from teesim.workflows.exports import Exports
    from teesim.workflows.run import job_for, run_job

    named = given(tee=tee, platform=platform, backend=backend, extlib=extlib, extension=extension)
    named |= given(kernel=kernel, initrd=initrd, bootargs=bootargs, dtb=dtb, stdin=stdin)
    exports = Exports(profile, timeline, samples, tree=dump_dtb, trace=trace, gdb=gdb)
    console = LiveConsole()
    values = exports.settings | pairs("--set", settings, [*named, "firmware"])
    job = job_for({"firmware": firmware}, values, named)
    result = run_job(job, exports, None if as_json else console)
    _conclude(result, exports, as_json, console.shown)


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
    trace: Trace = None,
    gdb: Gdb = None,
) -> None:
    """Run one point of a study again, and show its output."""
    from teesim.store.references import find_run
    from teesim.workflows.exports import Exports
    from teesim.workflows.rerun import beside_stored, job_again
    from teesim.workflows.run import run_job

    stored = find_run(point)
    exports = Exports(profile, timeline, samples, trace=trace, gdb=gdb)
    named = given(tee=tee, platform=platform, backend=backend)
    values = exports.settings | pairs("--set", settings, named)
    job = job_again(stored, values, named)
    result = run_job(job, exports)
    print(beside_stored(result, stored.result), file=sys.stderr)
    _conclude(result, exports, as_json)
