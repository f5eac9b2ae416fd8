"""Runs the points of experiments in parallel, into a store, skipping those that it has."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teesim.errors import HostError
from teesim.experiment import Experiment
from teesim.job import Builder, Job
from teesim.measure import measure
from teesim.progress import progress_bar
from teesim.settings.plugins import declared_by
from teesim.settings.point import Point, Resolver
from teesim.sources import blaming
from teesim.store import Store, StoredPoint, open_store


@dataclass(frozen=True)
class _Planned:
    experiment: Experiment
    axes: dict[str, Any]
    point: Point
    baseline: Point | None


def _plan(experiments: Sequence[Experiment], builder: Builder) -> list[_Planned]:
    """Finds every fault in the input before anything is built or run."""
    resolver, plan = Resolver(), []

    def checked(given: dict[str, Any]) -> Point:
        point = resolver.resolve(given, declared)
        builder.check(point)
        return point

    declared: set[str] = set()
    for experiment in experiments:
        with blaming(experiment.name):
            for given in map(experiment.settings_at, experiment.points()):
                for each in (given, given | (experiment.baseline or {})):
                    declared.update(declared_by(resolver.plugins(each)))
    for experiment in experiments:
        with blaming(experiment.name):
            for axes in experiment.points():
                given = experiment.settings_at(axes)
                baseline = checked(given | experiment.baseline) if experiment.baseline else None
                plan.append(_Planned(experiment, axes, checked(given), baseline))
    return plan


def _run_jobs(jobs: dict[str, Job], store: Store, out: Path, workers: int) -> dict[str, str]:
    """Gives, by key, the failures of this computer. Those are never stored as results."""
    stored, stop, failures = store.keys(), threading.Event(), {}
    missing = [job for key, job in jobs.items() if key not in stored]
    with progress_bar(len(missing), len(jobs)) as advance, ThreadPoolExecutor(workers) as pool:
        try:
            running = {pool.submit(measure, job, stop, out): job.key for job in missing}
            for future in as_completed(running):
                key = running.pop(future)
                try:
                    result = future.result()
                except (HostError, OSError) as error:
                    failures[key] = str(error)
                else:
                    store.add(key, result)
                advance()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return failures


def jobs_of(experiments: Sequence[Experiment]) -> tuple[list[StoredPoint], dict[str, Job]]:
    """The points, and by key the runs that they need. Equal ones are the same run."""
    builder = Builder()
    jobs: dict[str, Job] = {}

    def key_of(point: Point) -> str:
        job = builder.job(point)
        return jobs.setdefault(job.key, job).key

    points = [
        StoredPoint(
            each.experiment.name,
            each.axes,
            key_of(each.point),
            key_of(each.baseline) if each.baseline else None,
            each.experiment.metric,
        )
        for each in _plan(experiments, builder)
    ]
    return points, jobs


def workers_or_cores(workers: int | None) -> int:
    return workers or len(os.sched_getaffinity(0))


def run_experiments(experiments: Sequence[Experiment], out: Path, workers: int | None) -> None:
    points, jobs = jobs_of(experiments)
    with open_store(out, create=True) as store:
        store.replace_points(points)
        failures = _run_jobs(jobs, store, out, workers_or_cores(workers))
        store.replace_points(
            replace(
                point, failure=failures.get(point.key) or failures.get(point.baseline_key or "")
            )
            for point in points
        )
