"""Results on a terminal. Nothing from a guest or a user is read as markup."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from teesim.result import Function, Result

MOST_FUNCTIONS_SHOWN = 25
_CONTROL = re.compile(
    r"\r(?!\n)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """With an escape in place of each character that would move a cursor or turn text round."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def print_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(Text(printable(heading)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    # In a pipe, a row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _shares(parts: dict[str, int]) -> str:
    total = sum(parts.values())
    largest = sorted(parts.items(), key=lambda part: -part[1])
    return ", ".join(f"{name} {size / total:.1%}" for name, size in largest if size * 1000 > total)


def _print_profile(functions: list[Function]) -> None:
    total = sum(each.cycles for each in functions) or 1
    rows = [
        (
            f"{each.cycles / total:.1%}",
            f"{each.cycles:,}",
            f"{each.instructions:,}",
            each.owner,
            each.name,
        )
        for each in functions[:MOST_FUNCTIONS_SHOWN]
    ]
    print_table(["share", "cycles", "instructions", "owner", "function"], rows)


def print_result(result: Result) -> None:
    """The guest's own streams, and then a summary."""
    sys.stderr.write(printable(result.stderr))
    print(printable(result.stdout), end="\n\n" if result.stdout[-1:] not in ("", "\n") else "\n")
    counters = result.counters
    speed = (
        f" ({result.instructions / result.host_seconds / 1e6:,.1f} million instructions a second)"
    )
    whole_run = not (result.settings["roi.begin"] or result.settings["roi.end"])
    attestation = result.enclaves[0].attestation if result.enclaves else None
    rows = {
        "status": ": ".join(filter(None, [result.status, result.reason])),
        "checker": result.checker,
        "exit code": result.exit_code,
        "cycles": f"{result.cycles:,} ({result.seconds:.6g} s simulated)",
        "instructions": f"{result.instructions:,}",
        "phases": ", ".join(f"{phase} {cycles:,}" for phase, cycles in result.phases.items()),
        "cycles by cause": _shares(result.breakdown),
        "cycles by owner": _shares(result.owners),
        **{name: f"{counters[name]:,}" for name in ("lpmp.faults", "dtlb.misses", "l1d.misses")},
        **result.metrics,
        "modules": ", ".join(result.modules) or None,
        "trusted code": f"{size:,} bytes" if (size := sum(result.trusted_bytes.values())) else None,
        "measurement": attestation
        and f"{attestation.measurement} ({attestation.rejection or 'verified'})",
        "unknown calls": ", ".join(result.unknown_call_names) or None,
        "output lost": f"{lost:,} bytes" if (lost := counters.get("output.lost_bytes")) else None,
        "host time": f"{result.host_seconds:.2f} s{speed if whole_run else ''}",
    }
    print_table(["", ""], [row for row in rows.items() if row[1] is not None])
    if result.profile:
        print()
        _print_profile(result.profile)
