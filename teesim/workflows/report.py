"""`report`: a study's tables, figures and report, written to its folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from teesim.common.errors import HostError
from teesim.experiments.study import Contents, contents_of
from teesim.store.connection import has_locks
from teesim.store.database import open_store
from teesim.store.files import give_files_back
from teesim.workflows.folder import StudyFolder, check_out, locked, record

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs

REPORT = "report.html"
NO_LOCKS = "let no other program open the store while a study runs there"


def publish(folder: Path, contents: Contents | None = None, bare: bool = False) -> "Outputs":
    """Writes the tables, figures and report: of `contents`, which it records, or of the store's.
    A failure to write them is in the answer, so that the results can still be shown."""
    from teesim.analysis.reports.study import render_outputs

    with open_store(folder) as store:
        if not contents:
            check_out(contents_of(store)[0], folder)
        with locked(folder):
            if contents:
                record(store, *contents)
            study, points = contents or contents_of(store)
            outputs = render_outputs(study, points, store, bare)
            try:
                StudyFolder(folder).write(outputs.files)
                give_files_back(store, points)
            except HostError as error:
                outputs.unwritten = str(error)
        store.settle()
        if store.why_pending:
            print(store.why_pending, file=sys.stderr)
    if not has_locks(folder):
        print(f"The file system of {folder} has no locks; {NO_LOCKS}", file=sys.stderr)
    return outputs


def written(outputs: "Outputs") -> "Outputs":
    if outputs.unwritten:
        raise HostError(f"{outputs.unwritten}. The results are stored; `teesim report` writes it")
    return outputs


def conclude(folder: Path, contents: Contents) -> "Outputs":
    """Publishes a study that has just run. Only now can a misspelt objective be told."""
    from teesim.analysis.tables.front import check_columns

    outputs, first = publish(folder, contents), contents[0].experiments[0]
    if first.goal:
        check_columns(outputs.table, first)
    return outputs


def report_again(folder: Path, bare: bool) -> Path:
    written(publish(folder, bare=bare))
    return folder / REPORT
