"""The command that checks Spike's cycles on another back end."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from teesim.cli import completion
from teesim.cli.options import INCOMPLETE, Jobs, Json, Platform, Set, Tee, given, pairs
from teesim.cli.tables import print_table

if TYPE_CHECKING:
    from teesim.workflows.confirm.record import Confirmation, Window


def _row(window: "Window") -> list[object]:
    sides = (window.spike, window.backend)
    return [
        f"{window.start:,}",
        window.owner,
        f"{window.weight:.2%}",
        *(f"{side.cycles:,}" if side else "" for side in sides),
        *(f"{side.traps:,}" if side else "" for side in sides),
        f"{window.ratio:.4f}" if window.ratio else f"{window.status}: {window.reason}",
    ]


def _print(found: "Confirmation") -> None:
    counts = [f"{side} {what}" for what in ("cycles", "traps") for side in ("spike", found.backend)]
    print_table(["start", "owner", "weight", *counts, "ratio"], map(_row, found.windows))
    print()
    rows = {"spike cycles": f"{found.cycles:,}", "ratio": "unknown"}
    if found.ratio:
        spread = "(run whole)" if found.whole else f"+/- {found.ratio_ci95:.4f} (95% interval)"
        rows["ratio"] = f"{found.ratio:.4f} {spread}, {found.backend} over spike"
    if lost := found.lost:
        share = sum(each.weight for each in lost)
        rows["left out"] = f"{len(lost)} of {len(found.windows)} windows, or {share:.1%} of the run"
    print_table(["", ""], rows.items())


def confirm(
    target: Annotated[
        str,
        Argument(
            metavar="WORKLOAD|DIR:ID",
            help="As for run, or a point of a study.",
            autocompletion=completion.workloads,
        ),
    ],
    backend: Annotated[str, Option(metavar="NAME", help="The simulator to confirm on.")],
    args: Annotated[list[str] | None, Argument(help="The program's own, after --.")] = None,
    tee: Tee = None,
    platform: Platform = None,
    settings: Set = None,
    windows: Annotated[int | None, Option(metavar="N", help="How many (default: 100).")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Replay windows of a run on another back end, and compare its cycles with Spike's."""
    from teesim.workflows.confirm.confirmation import run_confirm

    named = given(tee=tee, platform=platform, args=args)
    values = pairs("--set", settings, [*named, "workload", "backend"])
    found = run_confirm(target, backend, windows, jobs, values, named)
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        _print(found)
    raise typer.Exit(INCOMPLETE if found.lost else 0)
