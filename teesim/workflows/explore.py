"""`explore`: only those points of an experiment that a search leads to.

search.py needs the `explore` extra, so it is loaded on first use.
"""

from typing import TYPE_CHECKING, Any

from teesim.common.errors import InputError, needing_extra
from teesim.experiments.experiment import (
    Experiment,
)
from teesim.experiments.study import Study
from teesim.runner.batch import Batch
from teesim.workflows.folder import check_inputs, in_folder
from teesim.workflows.preview import Preview
from teesim.workflows.report import conclude

if TYPE_CHECKING:
    from teesim.analysis.reports.outputs import Outputs


def search_of(experiment: Experiment) -> Study:
    if not experiment.goal:
        raise InputError(
            f'{experiment.name}: it has no [explore]; add one, with minimise = ["overhead", ...]'
        )
    with needing_extra("explore", "a search"):
        import teesim.workflows.search  # noqa: F401
    return Study([experiment], "explore")


def _naming_files(experiment: Experiment) -> list[dict[str, Any]]:
    """Settings among which each axis of a search takes each of its values."""
    firsts = {key: values[0] for key, values in experiment.axes_at_scale.items()}
    places = [{key: each} for key, values in experiment.axes_at_scale.items() for each in values]
    return [given for place in places for given in experiment.runs_at(firsts | place)]


def run_explore(study: Study, batch: Batch) -> "Outputs":
    from teesim.workflows.search import run_search

    with in_folder(study, batch.out) as study:
        check_inputs(_naming_files(study.experiments[0]), batch.out)
        contents = run_search(study, batch)
    return conclude(batch.out, contents)


def preview_explore(study: Study, batch: Batch) -> Preview:
    from teesim.workflows.search import preview_search

    with in_folder(study, batch.out):
        return preview_search(study, batch)
