"""`sensitivity`: a study again on machines that differ in what its preset only assumes.

The assumed values become axes that move together. So it runs, resumes and merges as any sweep.
"""

import fnmatch
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from teesim.common.errors import InputError, blaming, unknown
from teesim.experiments.assumptions import (
    DEFAULT_SAMPLES,
    Assumptions,
    Method,
    machines_a_sample,
    places_for,
)
from teesim.experiments.axes import MOST_POINTS
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import Study
from teesim.runner.planning import Planner, check_axes
from teesim.settings.declarations import SETTINGS, show
from teesim.settings.kinds import Choice
from teesim.settings.presets import Platform, footing_of
from teesim.settings.quantities import Count
from teesim.workflows.folder import default_folder


class _Runs:
    """Of the study as it is."""

    def __init__(self, experiment: Experiment) -> None:
        self._planner = Planner([experiment])
        runs = (given for axes in experiment.points() for given in experiment.runs_at(axes))
        self.all = list({repr(given): given for given in runs}.values())
        platforms = {each.get("platform", SETTINGS["platform"].default) for each in self.all}
        if len(platforms) > 1:
            raise InputError(
                f"it has {len(platforms)} platforms, and each assumes other values; "
                "choose one with --set platform=NAME"
            )
        self.preset: Platform = self._planner.resolve(self.all[0]).preset
        self._supported = [x for x in self.all if not self._planner.resolve(x).unsupported]
        if not self._supported:
            raise InputError(f"no point can run: {self._planner.resolve(self.all[0]).unsupported}")

    def heeded(self, keys: Sequence[str]) -> list[str]:
        """Those that bear on some run, and that the study leaves to the preset."""
        found: set[str] = set()
        for point in map(self._planner.resolve, self._supported):
            found |= {key for key in keys if key not in found and not point.why_ignored(key)}
        return [key for key in keys if key in found and not any(key in x for x in self.all)]

    def why_held(self, key: str) -> str | None:
        """A range is for the preset, and the study may have changed that or its back end."""
        if key not in self.preset.ranges:
            return "it has no range"
        for value in self.preset.ranges[key]:
            for given in self._supported:
                try:
                    point = self._planner.resolve(given | {key: value})
                    check_axes([key], point)
                    reason = point.unsupported
                except InputError as error:
                    reason = str(error)
                if reason:
                    return f"it cannot be {show(key, value)} here: {reason}"
        return None


def _chosen(preset: Platform, patterns: Sequence[str]) -> list[str]:
    assumed = [
        key
        for key, source in preset.sources.items()
        if key in preset.ranges or footing_of(source) == "assumed"
    ]
    wanted = [each.lower() for pattern in patterns for each in pattern.replace(",", " ").split()]
    for pattern in wanted:
        if fnmatch.filter(assumed, pattern):
            continue
        if pattern in preset.sources:
            raise InputError(f"vary: {pattern} has no range; give it one in a platform file")
        with blaming("vary"):
            raise unknown(
                "assumed value", pattern, assumed, "see `teesim list settings --platform NAME`"
            )
    return [key for key in assumed if any(fnmatch.fnmatch(key, x) for x in wanted or ["*"])]


def _parse_samples(method: str, samples: int | None) -> int:
    with blaming("samples"):
        kind = Count(2, MOST_POINTS, power_of_two=method == "sobol")
        return int(kind.parse(DEFAULT_SAMPLES[method] if samples is None else samples, Path()))


def _assumptions_of(
    experiment: Experiment, method: Method, samples: int, vary: Sequence[str]
) -> Assumptions:
    runs = _Runs(experiment)
    heeded = runs.heeded(_chosen(runs.preset, vary))
    ranged = [key for key in heeded if key in runs.preset.ranges]
    machines = 1 + samples * machines_a_sample(method, len(ranged))
    if (points := machines * len(list(experiment.points()))) > MOST_POINTS:
        raise InputError(
            f"{machines:,} machines make {points:,} points, and the limit is {MOST_POINTS:,}; "
            "lower --samples, or choose settings with --vary"
        )
    held = {key: why for key in heeded if (why := runs.why_held(key))}
    ranges: dict[str, Any] = {key: runs.preset.ranges[key] for key in heeded if key not in held}
    if not ranges:
        why = next((f"{key} is held, since {why}" for key, why in held.items()), None)
        raise InputError(
            f"there is nothing to vary: {why or 'the study sets or ignores each of those values'}"
        )
    preset = {key: runs.preset.values[key] for key in ranges}
    return Assumptions(method, preset, ranges, places_for(method, len(ranges), samples), held)


def folder_for(experiment: Experiment) -> Path:
    """Not the sweep's, whose figures and tables it would replace."""
    return default_folder(f"{Path(experiment.name).stem}-sensitivity")


def sensitivity_of(
    experiment: Experiment, method: str, samples: int | None, vary: Sequence[str]
) -> Study:
    with blaming("method"):
        method = Choice(*DEFAULT_SAMPLES).parse(method, Path())
    samples = _parse_samples(method, samples)
    with blaming(experiment.name):
        assumptions = _assumptions_of(experiment, cast(Method, method), samples, vary)
    values = map(list, zip(*assumptions.machines, strict=True))
    axes = experiment.axes | dict(zip(assumptions.ranges, values, strict=True))
    together = [*experiment.together, list(assumptions.ranges)]
    varied = replace(experiment, axes=axes, together=together, goal=None, assumptions=assumptions)
    return Study([varied])
