"""From experiments to points, and to the runs that those need. Equal ones are the same run."""

import functools
import hashlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from teesim.common.errors import InputError, blaming
from teesim.experiments.experiment import Experiment
from teesim.experiments.study import Shards, Study
from teesim.jobs.builder import Builder
from teesim.jobs.job import Job
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import PARAMETER, PLUGIN
from teesim.settings.ignoring import warn_of
from teesim.settings.plugins import declared_by
from teesim.settings.point import PLUGGABLE, Point
from teesim.settings.workloads import load_workload, parameters_of
from teesim.store.points import StoredPoint

# A resolved point takes 15 KiB, so no more than these are held.
CHECKED_BEFORE_BUILDING = 5000

Place = tuple[Experiment, dict[str, Any]]  # with the values of its axes


def check_axes(axes: Iterable[str], point: Point) -> None:
    """Its figure would be a flat line that looks like a finding."""
    if replaced := point.replaced.intersection(axes):
        raise InputError(
            f"{min(replaced)} cannot be an axis with backend={point.settings['backend']}, "
            "whose own core decides it"
        )


class Planner:
    """Reads each file once, so a run is what was planned, whatever is edited meanwhile."""

    def __init__(self, experiments: Sequence[Experiment]) -> None:
        self._resolver, self._builder = Resolver(), Builder()
        self._parameters = functools.cache(parameters_of)
        self._workload = functools.cache(load_workload)
        self._plugin_settings: set[str] = set()
        self.ignored: dict[str, str | None] = {}  # why, for a setting that no run so far heeds
        for experiment in experiments:
            with blaming(experiment.name):
                for given in experiment.variants(["platform", "scale", *PLUGGABLE]):
                    self._plugin_settings.update(declared_by(self._resolver.plugins(given)))

    def resolve(self, given: dict[str, Any]) -> Point:
        return self._resolver.resolve(given, self._plugin_settings)

    def job(self, settings: dict[str, Any]) -> Job:
        return self._builder.job(self.resolve(settings))

    def _standing_alone(self, given: dict[str, Any], point: Point) -> dict[str, Any]:
        """Without what is only for the study's other workloads and plug-ins."""
        named = point.settings["workload"] or []
        workloads = (named,) if isinstance(named, str) else tuple(named)
        offered = self._parameters(workloads, point.settings["args"] is not None)
        return {
            key: value
            for key, value in given.items()
            if (key in offered or not key.startswith(PARAMETER))
            and (key in point.settings or not key.startswith(PLUGIN))
        }

    def _note_ignored(self, given: dict[str, Any], point: Point) -> None:
        for key in given:
            if self.ignored.get(key, True):
                self.ignored[key] = point.why_ignored(key)

    def _plan(self, places: list[Place], first: int) -> list[StoredPoint]:
        checked: dict[str, Point] = {}
        for experiment, axes in places:
            with blaming(experiment.name):
                for given in experiment.runs_at(axes):
                    if (name := repr(given)) not in checked:
                        checked[name] = self.resolve(given)
                        check_axes(axes, checked[name])
                        self._builder.check(checked[name])
                        self._note_ignored(given, checked[name])
        keys = {name: self._builder.build(point).key for name, point in checked.items()}

        def run(given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
            return keys[repr(given)], self._standing_alone(given, checked[repr(given)])

        points = []
        for number, (experiment, axes) in enumerate(places, first):
            (key, settings), *baselines = map(run, experiment.runs_at(axes))
            baseline_key, baseline = baselines[0] if baselines else (None, None)
            named = (experiment.name, axes, key, baseline_key, experiment.metric)
            runs = [checked[repr(given)].settings for given in experiment.runs_at(axes)]
            comparison = experiment.comparison(runs, self._workload)
            points.append(StoredPoint(*named, None, settings, baseline, number, comparison))
        return points

    def plan(self, places: Iterable[Place], first: int = 0) -> list[StoredPoint]:
        """Finds any fault in the input, and builds what is needed. `first` numbers the first."""
        points: list[StoredPoint] = []
        waiting = iter(places)
        while some := list(itertools.islice(waiting, CHECKED_BEFORE_BUILDING)):
            points += self._plan(some, first + len(points))
        return points


def places_of(experiments: Sequence[Experiment]) -> list[Place]:
    places = []
    for experiment in experiments:
        with blaming(experiment.name):
            places += [(experiment, axes) for axes in experiment.points()]
    return places


def fingerprint_of(points: Sequence[StoredPoint]) -> str:
    keys = "".join(f"{point.key}{point.baseline_key}" for point in points)
    return hashlib.sha256(keys.encode()).hexdigest()


def share_of(points: Sequence[StoredPoint], shards: Shards) -> list[StoredPoint]:
    """Dealt round, so that shards take about as long. Equal points stay together."""
    dealt = zip(dict.fromkeys(p.key for p in points), itertools.cycle(range(1, shards.count + 1)))
    own = {key for key, shard in dealt if shard in shards.present}
    return [point for point in points if point.key in own]


def with_failures(points: Iterable[StoredPoint], failures: dict[str, str]) -> list[StoredPoint]:
    return [
        replace(point, failure=failure)
        if (failure := failures.get(point.key) or failures.get(point.baseline_key or ""))
        else point
        for point in points
    ]


def plan_study(study: Study, shards: Shards) -> tuple[Planner, Study, list[StoredPoint]]:
    places = places_of(study.experiments)
    planner = Planner(study.experiments)
    points = planner.plan(places)
    given = study.overrides if study.verb == "reproduce" else planner.ignored
    warn_of({key: planner.ignored.get(key) for key in given})
    whole = replace(study, shards=shards, fingerprint=fingerprint_of(points))
    return planner, whole, share_of(points, shards)
