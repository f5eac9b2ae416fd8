"""The commands that work on stored results, and simulate nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from teesim.cli.options import Json
from teesim.cli.tables import print_table
from teesim.common.defaults import MERGED
from teesim.common.errors import HostError
from teesim.common.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame

    from teesim.analysis.reports.outputs import Outputs

MOST_ROWS_SHOWN = 60
MOST_CHANGES_SHOWN = 12  # of each kind

Side = Annotated[str, Argument(help="DIR:ID, what --json printed, or a study's folder.")]


def print_outputs(outputs: "Outputs", folder: Path) -> None:
    from teesim.workflows.report import REPORT, written

    for table in outputs.highlights:
        most = len(table) if len(outputs.claims) else MOST_ROWS_SHOWN
        print_table(list(table.columns), table.head(most).itertuples(index=False))
        print(f"... and {len(table) - most} more in the CSV files\n" if len(table) > most else "")
    for remark in outputs.remarks:
        print(printable(remark))
    written(outputs)
    print(printable(f"The report is {folder / REPORT}"))
    if failures := outputs.failures:
        raise HostError(f"{len(failures)} points did not run, and will next time: {failures[0]}")


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="What a study wrote.")],
    bare: Annotated[bool, Option("--bare", help="Figures without a title or a note.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw its [plot] (default: the study's file's).")
    ] = None,
) -> None:
    """Write a study's tables, figures and report again."""
    from teesim.workflows.report import report_again

    print(printable(f"The report is {report_again(folder, bare, plot)}"))


def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Shards, or whole studies.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the joined results.")] = MERGED,
) -> None:
    """Join the results of several folders."""
    from teesim.workflows.merge import merge_folders

    print_outputs(merge_folders(folders, out), out)


def _change(change: float, before: float | None = None) -> str:
    from teesim.analysis.tables.text import show_overhead, show_value

    text = "+" * (change > 0) + show_value("change", change)
    share = show_overhead(change / before) if before and change else ""
    return f"{text} ({share})" if share else text


def _rows_of_runs(table: "DataFrame") -> Iterator[list[str]]:
    from teesim.analysis.tables.text import show_value

    for _, row in table.groupby("kind", sort=False).head(MOST_CHANGES_SHOWN).iterrows():
        values = (show_value("value", row[side]) for side in "ab")
        yield [row["kind"], row["name"], *values, _change(row["change"], row["a"])]


def _rows_of_studies(table: "DataFrame") -> Iterator[list[str]]:
    for _, row in table.iterrows():
        cycles = (
            f"{row[side]:,}" + f" ({row[f'status_{side}']})" * (row[f"status_{side}"] != "ok")
            for side in "ab"
        )
        most = (
            row[kind] and f"{row[kind]} {_change(row[f'{kind}_change'])}"
            for kind in ("cause", "owner")
        )
        yield [row["point"], *cycles, _change(row["change"], row["a"]), *most]


def compare(a: Side, b: Side, as_json: Json = False) -> None:
    """Show where the cycles of two runs differ, or those of two studies."""
    from teesim.analysis.tables import comparison
    from teesim.jobs.result import Result

    first, second = comparison.side_of(a), comparison.side_of(b)
    table = comparison.compare(first, second)
    if as_json:
        print(table.to_json(orient="records", indent=2))
    elif isinstance(first, Result) and isinstance(second, Result):
        if differing := comparison.differing_settings(first, second):
            print_table(["", "A", "B"], differing)
            print()
        print_table(["", "", "A", "B", "change"], _rows_of_runs(table))
    else:
        headings = ["point", "A", "B", "change", "most by cause", "most by owner"]
        print_table(headings, _rows_of_studies(table))
