"""Planning a large study must not look at the sources again for each point."""

import glob
from unittest import mock

import pytest

from teesim.experiments.overrides import experiment_of
from teesim.experiments.study import Shards, Study
from teesim.runner.planning import plan_study


@pytest.mark.parametrize("tee", ["coffer", "none"])
def test_more_points_search_no_more_folders(tee):
    def searches(points):
        experiment = {"set": {"workload": "micro/hello", "tee": tee}}
        study = Study([experiment_of(experiment | {"axes": {"dtlb.entries": f"1..{points}"}})])
        with mock.patch.object(glob, "iglob", wraps=glob.iglob) as search:
            plan_study(study, Shards())
        return search.call_count

    searches(1)
    assert searches(20) == searches(2) > 0
