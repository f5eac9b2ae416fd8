"""What a batch would run, and how long that might take."""

import datetime
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teesim.batch import jobs_of, workers_or_cores
from teesim.experiment import Experiment
from teesim.job import Job
from teesim.store import FILE_NAME, StoredPoint, open_store


@dataclass(frozen=True)
class Preview:
    points: list[tuple[StoredPoint, bool]]  # each with whether it and its baseline are stored
    runs: int
    missing: int
    seconds: float | None  # unknown if nothing is stored to judge by

    def summary(self) -> str:
        counts = f"{len(self.points)} points need {self.runs} runs: "
        counts += f"{self.runs - self.missing} already stored, {self.missing} to simulate."
        if not self.missing:
            return counts
        if self.seconds is None:
            return f"{counts} There is no estimate until one of them is stored."
        estimate = datetime.timedelta(seconds=round(self.seconds))
        return f"{counts} Going by the stored ones, that takes about {estimate}."


def _host_seconds(jobs: dict[str, Job], out: Path) -> dict[str, float]:
    if not (out / FILE_NAME).is_file():
        return {}
    with open_store(out) as store:
        return {key: result.host_seconds for key in jobs if (result := store.result(key))}


def _estimates(jobs: dict[str, Job], stored: dict[str, float]) -> list[float]:
    """For each missing run, the mean of those that are like it, or else of all."""

    def likeness(key: str) -> str:
        return str([jobs[key].point.settings[name] for name in ("workload", "scale", "backend")])

    alike: dict[str, list[float]] = {}
    for key, seconds in stored.items():
        alike.setdefault(likeness(key), []).append(seconds)
    means = {name: statistics.fmean(times) for name, times in alike.items()}
    overall = statistics.fmean(stored.values())
    return [means.get(likeness(key), overall) for key in jobs.keys() - stored.keys()]


def preview(experiments: Sequence[Experiment], out: Path, workers: int | None) -> Preview:
    """It builds, since a result is stored under the hash of what ran, but leaves `out` alone."""
    points, jobs = jobs_of(experiments)
    stored, seconds = _host_seconds(jobs, out), None
    if stored and (times := _estimates(jobs, stored)):
        seconds = max(sum(times) / workers_or_cores(workers), *times)
    marked = [
        (each, each.key in stored and (each.baseline_key or each.key) in stored) for each in points
    ]
    return Preview(marked, len(jobs), len(jobs) - len(stored), seconds)
