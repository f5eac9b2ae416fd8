"""Every paper's experiments can be resolved."""

import pytest

from teesim.common.sources import catalogue
from teesim.jobs.resolver import Resolver
from teesim.settings.workloads import check_parameters, members
from teesim.workflows.reproduce import CHECKS_OF_THE_MODEL, select

FIGURES = [name for name in catalogue("configs/experiments") if "." not in name]
PAPERS = sorted(
    {name.partition("/")[0] for name in FIGURES if not name.startswith(CHECKS_OF_THE_MODEL)}
)


@pytest.mark.parametrize("scale", ["quick", "paper"])
@pytest.mark.parametrize("paper", PAPERS)
def test_every_experiment_has_valid_points(paper, scale, monkeypatch):
    monkeypatch.setattr("teesim.workflows.reproduce.why_unavailable", lambda name: None)
    selection, resolver = select(paper, {"scale": scale}), Resolver()
    figures = {name for name in FIGURES if name.startswith(f"{paper}/")}
    assert {each.figure for each in selection.experiments} == figures and not selection.omissions
    for experiment in selection.experiments:
        for axes in experiment.points():
            given = experiment.settings_at(axes)
            check_parameters(given, members(given["workload"]), args_replaced=False)
            for settings in (given, given | (experiment.baseline or {})):
                assert resolver.resolve(settings).settings["scale"] == scale
