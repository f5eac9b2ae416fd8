"""The commands that show or prepare what there is to run."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from teesim.cli.options import INCOMPLETE, Backend, Json, Packages, Platform, Set, Tee, given, pairs
from teesim.cli.tables import print_table
from teesim.common.sources import ROOT
from teesim.common.text import printable

FIRMWARE_FOLDER = Path("results/firmware")


def list_(
    what: Literal["platforms", "tees", "workloads", "experiments", "settings"],
    as_json: Json = False,
    platform: Platform = None,
) -> None:
    """Show what is built in. With --platform, settings show its values, sources and ranges."""
    from teesim.workflows import listing

    if what == "settings":
        rows = listing.settings(platform)
    else:
        rows = listing.described(listing.FOLDERS[what])
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        hidden = ["values"] if platform else ["source", "range"]
        columns = [column for column in rows[0] if column not in hidden]
        print_table(columns, ([row[column] or "" for column in columns] for row in rows))


def new(
    kind: Annotated[str, Argument(help="policy, placement, replacement or tee.")],
    name: Annotated[str, Argument(help="Of the file or folder to write.")],
) -> None:
    """Write a working plug-in to start from."""
    from teesim.workflows.new import command_to_try
    from teesim.workflows.new import new as write_template

    path = write_template(kind, name)
    print(f"Wrote {path}. To try it:\n  {command_to_try(kind, path)}")
    print(f"The headers that it includes are under {ROOT}")


def doctor() -> None:
    """Check that this computer has what teesim needs."""
    from teesim.workflows.doctor import examine

    findings = list(examine())
    print_table(["", "", ""], ((each.name, each.state, each.detail) for each in findings))
    raise typer.Exit(INCOMPLETE if any(each.state == "FAILED" for each in findings) else 0)


def firmware(
    tee: Tee = None,
    platform: Platform = None,
    backend: Backend = None,
    settings: Set = None,
    as_json: Json = False,
    out: Annotated[Path, Option(metavar="DIR", help="For the files.")] = FIRMWARE_FOLDER,
    keys: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Your keys; any that it lacks are made (default: keys in --out)."
        ),
    ] = None,
) -> None:
    """Write OpenSBI with the monitor, a kernel and an initrd that runs the workload."""
    from teesim.workflows.firmware import FOR_A_BOARD, write_images
    from teesim.workflows.run import job_for

    named = given(tee=tee, platform=platform, backend=backend)
    job = job_for(FOR_A_BOARD, pairs("--set", settings, named), named)
    paths = list(map(str, write_images(job, out, keys or out / "keys")))
    print(json.dumps(paths) if as_json else printable(f"Wrote {', '.join(paths)}"))


def build(
    targets: Annotated[
        list[str] | None, Argument(help="Experiment files, papers or all (default: all built in).")
    ] = None,
    settings: Set = None,
    packages: Packages = True,
) -> None:
    """Build and fetch beforehand, for nodes without a network."""
    from teesim.build.cache import cache_folder
    from teesim.workflows.prebuild import prebuild

    prebuild(targets or [], pairs("--set", settings), packages)
    print(f"It is all in {cache_folder()}. Give that to the nodes as TEESIM_CACHE.")
