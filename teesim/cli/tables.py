"""Tables on a terminal. Nothing from a guest or a user is read as markup."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from teesim.common.text import printable

GAP = "  "
WIDTH_OF_A_PIPE = 10_000  # so that a row stays on one line


def _by_rich(headings: list[str], rows: list[list[str]]) -> list[str]:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else WIDTH_OF_A_PIPE)
    with console.capture() as captured:
        console.print(table)
    return captured.get().splitlines()


def _lines(headings: list[str], rows: list[list[str]]) -> list[str]:
    """Rich is slow to load and to lay out, so it gets only the tables that need more than spaces:
    those with bold headings, with cells to fold, or with characters that may be wide."""
    shown = [headings, *rows] if any(headings) else rows
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = [GAP.join(map(str.ljust, row, widths)) for row in shown]
    on_terminal = sys.stdout.isatty()
    room = shutil.get_terminal_size().columns if on_terminal else WIDTH_OF_A_PIPE
    is_plain = all(len(line) <= room and line.isascii() and line.isprintable() for line in lines)
    return lines if is_plain and not (on_terminal and any(headings)) else _by_rich(headings, rows)


def print_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    print("\n".join(line.rstrip() for line in _lines(list(map(printable, headings)), cells)))
