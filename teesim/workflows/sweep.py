"""`sweep`: every point of a study, but for those that its store has already."""

from typing import TYPE_CHECKING

from teesim.common.progress import progress_bar
from teesim.experiments.study import Contents, Study
from teesim.runner.batch import Batch, open_pool, simulate
from teesim.runner.planning import (
    plan_study,
    with_failures,
)
from teesim.store.database import open_store
from teesim.store.points import runs_of
from teesim.workflows.folder import check_inputs, in_folder, record
from teesim.workflows.preview import Preview, preview
from teesim.workflows.report import conclude

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs


def simulate_study(study: Study, batch: Batch) -> Contents:
    """Simulates what is missing of the study, or of this shard."""
    planner, study, points = plan_study(study, batch.shards)
    runs = runs_of(points)
    check_inputs(runs.values(), batch.out)
    with open_pool(batch) as pool, open_store(batch.out, create=True) as store:
        record(store, study, points)
        stored = store.keys()
        missing = {key: settings for key, settings in runs.items() if key not in stored}
        counts = f"{len(runs) - len(missing)} already stored, {len(missing)} to simulate"
        with progress_bar(f"{len(runs)} runs: {counts}", len(missing)) as advance:
            failures = simulate(missing, planner, pool, store, advance)
    return study, with_failures(points, failures)


def run_sweep(study: Study, batch: Batch) -> "Outputs":
    with in_folder(study, batch.out) as study:
        contents = simulate_study(study, batch)
    return conclude(batch.out, contents)


def preview_sweep(study: Study, batch: Batch) -> Preview:
    """It builds, since a result is stored under the hash of what ran, but leaves `out` alone."""
    with in_folder(study, batch.out):
        _, _, points = plan_study(study, batch.shards)
        return preview(points, batch)
