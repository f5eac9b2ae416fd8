"""`merge`: one folder from the shards of a study, or from several studies."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from teesim.experiments.merging import joined_study
from teesim.store.merging import copy_results
from teesim.store.points import runs_of
from teesim.workflows.folder import check_out
from teesim.workflows.report import publish

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs


def merge_folders(folders: Sequence[Path], out: Path) -> "Outputs":
    """Changes no folder but `out`. A point that failed in one shard may have run in another."""
    study, points = joined_study(folders)
    check_out(study, out)
    stored = copy_results(folders, out)
    points = [
        replace(point, failure=None) if runs_of([point]).keys() <= stored else point
        for point in points
    ]
    return publish(out, (study, points))
