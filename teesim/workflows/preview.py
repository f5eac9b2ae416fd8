"""What a batch would run, and how long that might take."""

import datetime
import statistics
from dataclasses import dataclass

from teesim.runner.batch import Batch
from teesim.settings.point import DEFAULTS
from teesim.store.database import store_if_any
from teesim.store.points import Runs, StoredPoint, runs_of
from teesim.workflows.folder import check_inputs

# A run takes about as long as those that agree with it on these; the finest likeness first.
_ALIKE = (("backend", "engine", "scale", "workload"), ("backend", "engine", "scale"))


@dataclass(frozen=True)
class Preview:
    points: list[tuple[StoredPoint, bool]]  # each with whether it and its baseline are stored
    runs: int
    missing: int
    seconds: float | None  # unknown if nothing is stored to judge by
    remark: str = ""

    def summary(self) -> str:
        text = f"{len(self.points)} points need {self.runs} runs: "
        text += f"{self.runs - self.missing} already stored, {self.missing} to simulate."
        if self.missing and self.seconds is None:
            text += " There is no estimate until runs like them are stored."
        elif self.missing and self.seconds is not None:
            estimate = datetime.timedelta(seconds=round(self.seconds))
            text += f" Going by the stored ones, that takes about {estimate}."
        return f"{text} {self.remark}".strip()


def _estimates(runs: Runs, stored: dict[str, float]) -> list[float] | None:
    def kinds(key: str) -> list[str]:
        return [str([runs[key].get(name, DEFAULTS[name]) for name in names]) for names in _ALIKE]

    alike: dict[str, list[float]] = {}
    for key, seconds in stored.items():
        for kind in kinds(key):
            alike.setdefault(kind, []).append(seconds)
    means = {kind: statistics.fmean(times) for kind, times in alike.items()}
    known = [[means[kind] for kind in kinds(key) if kind in means] for key in runs.keys() - stored]
    return [each[0] for each in known] if known and all(known) else None


def preview(points: list[StoredPoint], batch: Batch, remark: str = "") -> Preview:
    runs, seconds = runs_of(points), None
    check_inputs(runs.values(), batch.out)
    with store_if_any(batch.out) as store:
        keys = runs.keys() & (store.keys() if store else ())
        stored = {key: each.host_seconds for key in keys if store and (each := store.result(key))}
    if times := _estimates(runs, stored):
        seconds = max(sum(times) / batch.workers, *times)
    marked = [(each, runs_of([each]).keys() <= stored.keys()) for each in points]
    return Preview(marked, len(runs), len(runs) - len(stored), seconds, remark)
