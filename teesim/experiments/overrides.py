"""An experiment as a user asks for it: a file or a mapping, with more settings and axes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from teesim.common.errors import blaming
from teesim.experiments.axes import parse_axes
from teesim.experiments.experiment import (
    Experiment,
    load_experiment,
    origin_of,
    parse_experiment,
    parse_repeats,
)
from teesim.settings.declarations import Settings, parse_layers
from teesim.settings.workloads import check_parameters, members

Given = str | Path | Mapping[str, Any]  # an experiment file, or a mapping of the same shape


def _with_suites(experiment: Experiment) -> Experiment:
    """On an axis, a suite gives a point for each of its programs."""
    if "workload" not in experiment.axes:
        return experiment
    values = [
        each
        for value in experiment.axes["workload"]
        for each in (members(value) if isinstance(value, str) else [value])
    ]
    return replace(experiment, axes=experiment.axes | {"workload": values})


def _check_parameters(experiment: Experiment) -> None:
    """A workload ignores the parameters of others, but one that none has is a mistake."""
    tables = [experiment.fixed, experiment.at_paper_scale, experiment.baseline or {}]
    named = [*experiment.values_of("workload"), *(table.get("workload") for table in tables)]
    keys = [*experiment.axes, *(key for table in tables for key in table)]
    with blaming(experiment.name):
        replaced = None not in experiment.values_of("args")
        check_parameters(keys, {name for each in named for name in members(each)}, replaced)


def experiment_of(
    given: Given, settings: Settings = None, axes: Settings = None, repeats: int | None = None
) -> Experiment:
    if isinstance(given, Mapping):
        loaded = parse_experiment("sweep", given, Path.cwd())
    else:
        loaded = load_experiment(path := Path(given))
        if path.is_file():  # and not a pipe
            loaded = replace(loaded, origin=origin_of(path))
    loaded = loaded.overridden(parse_layers(settings), parse_axes(axes or {}, Path.cwd()))
    if repeats is not None:
        loaded = replace(loaded, repeats=parse_repeats(repeats))
    with blaming(loaded.name):
        loaded.dimensions()
        loaded.check_plots()
    loaded = _with_suites(loaded)
    _check_parameters(loaded)
    return loaded
