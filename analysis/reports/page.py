"""report.html: one page that needs no other file."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from teesim.analysis.plots.figures import axis_labels
from teesim.analysis.tables.points import axes_of, finished
from teesim.analysis.tables.text import summary
from teesim.build.tools import version
from teesim.common.text import printable
from teesim.jobs.result import Output, Result
from teesim.measure.streams import other_failures
from teesim.store.database import Store
from teesim.store.points import StoredPoint, command_for, id_of

MOST_ROWS, MOST_FAILURES, MOST_OUTPUT = 2000, 200, 2000


@dataclass(frozen=True)
class Table:
    caption: str
    shown: pd.DataFrame
    numbers: pd.DataFrame | None = None  # by which its columns of the same names sort
    total: int = 0  # of rows, if some are left out

    def rows(self) -> Iterator[list[tuple[object, float | None]]]:
        shown = self.shown.head(MOST_ROWS)
        source = shown if self.numbers is None else self.numbers.head(MOST_ROWS)
        keys = source.select_dtypes("number").reindex(columns=shown.columns).astype(float)
        for cells, numbers in zip(shown.to_numpy(), keys.to_numpy(), strict=True):
            yield [
                (c, None if pd.isna(n) else float(n)) for c, n in zip(cells, numbers, strict=True)
            ]

    @property
    def left_out(self) -> int:
        return max(self.total, len(self.shown)) - min(len(self.shown), MOST_ROWS)


@dataclass(frozen=True)
class Failure:
    label: str
    reason: str
    output: str  # the end of it
    command: str


def _ends_of_output(result: Result) -> str:
    def end(output: Output) -> str:
        return "".join((each or "")[-MOST_OUTPUT:] for each in (output.stdout, output.stderr))

    others = [f"{heading}:\n{end(each)}" for heading, each in other_failures(result).items()]
    return "\n".join([end(result), *others])


@dataclass
class Section:
    heading: str
    remarks: list[str]
    figures: dict[str, bytes] = field(default_factory=dict)  # SVG, by what each shows
    tables: list[Table] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    failed: int = 0

    def add_points(
        self,
        rows: pd.DataFrame,
        points: Sequence[StoredPoint],
        store: Store,
        folder: Path,
        columns: Sequence[str] = (),
    ) -> None:
        """The index of `rows` is into `points`. `columns` are shown beside the usual ones."""

        def command(index: int) -> str:
            return command_for(points[index])

        first, failed = rows.head(MOST_ROWS), rows[~finished(rows)]
        shown = summary(first.assign(reason=first["reason"].where(finished(first))), columns)
        shown["command"] = list(map(command, first.index))
        self.tables.append(Table("Every point", shown, first, len(rows)))
        self.failed, failed = len(failed), failed.head(MOST_FAILURES)
        labels = axis_labels(failed, axes_of(failed), named=True)
        for label, index, (_, row) in zip(labels, failed.index, failed.iterrows(), strict=True):
            result = store.result(points[index].key)
            reason = row["reason"] if pd.notna(row["reason"]) else f"exit code {row['exit_code']}"
            self.failures.append(
                Failure(
                    f"{id_of(points[index].key)} {label}",
                    reason if row["status"] == "ok" else f"{row['status']}: {reason}",
                    _ends_of_output(result) if result else "",
                    command(index),
                )
            )


def render(
    title: str,
    remarks: list[str],
    claims: Table | None,
    sections: list[Section],
    first: Section | None = None,
) -> str:
    """`first` comes before the claims, and `sections` after."""
    environment = jinja2.Environment(
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html.jinja").render(
        title=title,
        remarks=remarks,
        first=first,
        claims=claims,
        sections=sections,
        version=version("teesim"),
    )
