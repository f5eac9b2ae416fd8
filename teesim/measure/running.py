"""Runs a job, and joins what the collectors make of it into a result."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.common.revision import REVISION
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.jobs.simulation import Watch
from teesim.measure import (
    collectors,
    streams,
)
from teesim.measure.collectors import Collected
from teesim.measure.collectors.cycles import PHASES
from teesim.measure.finished import ALWAYS_COUNTED, FinishedRun, run_to_end
from teesim.measure.statistics import keep_statistics
from teesim.settings import metrics
from teesim.settings.point import without

T = TypeVar("T")


def _provenance(job: Job) -> dict[str, Any]:
    versions = tools.versions() | job.backend.versions
    replaced = {"replaced": sorted(job.point.replaced)} if job.point.replaced else {}
    return {"key": job.key, "revision": REVISION, "versions": versions, **replaced, **job.artefacts}


def _not_run(job: Job, reason: str) -> Result:
    nothing: dict[str, Any] = dict.fromkeys(
        ("cycles", "instructions", "seconds", "host_seconds"), 0
    )
    nothing |= streams.fields(b"", b"") | {"exit_code": None, "checker": "inactive"}
    nothing |= {"enclaves": [], "unknown_calls": [], "breakdown": {}, "metrics": {}}
    return Result(
        status="unsupported",
        reason=reason,
        phases=dict.fromkeys(PHASES, 0),
        counters=ALWAYS_COUNTED,
        settings=job.point.settings,
        provenance=_provenance(job),
        **nothing,
    )


@functools.cache
def _collectors() -> list[Callable[[FinishedRun], Collected]]:
    modules = pkgutil.iter_modules(collectors.__path__, f"{collectors.__name__}.")
    return [importlib.import_module(each.name).collect for each in modules]


def _joined(parts: Iterable[Mapping[str, T]]) -> dict[str, T]:
    return {name: value for part in parts for name, value in part.items()}


def _of_the_run_phase(result: Result) -> Result:
    """Without the cycles of the other phases, and all that they are part of."""
    cycles = result.phases["run"]
    clearing = ("memory.zeroing_cycles", "memory.scrubbing_cycles")
    timed = {
        "cycles": cycles,
        "seconds": cycles / result.settings["core.frequency"],
        "phases": {"run": cycles},
        "breakdown": {},
        "owners": {},
        "counters": without(result.counters, clearing),
        "enclaves": [x.model_copy(update={"completion_seconds": None}) for x in result.enclaves],
    }
    return result.model_copy(update=timed)


def _of_the_region(result: Result) -> Result:
    """Without the enclaves' own times, which are of the whole run."""
    untimed = {"cpu_cycles": None, "completion_seconds": None}
    enclaves = [each.model_copy(update=untimed) for each in result.enclaves]
    return result.model_copy(update={"enclaves": enclaves})


def measure(job: Job, watch: Watch | None = None, out: Path | None = None) -> Result:
    """A back end's own statistics are kept in `out`, or else in the cache."""
    if job.point.unsupported:
        return _not_run(job, job.point.unsupported)
    run = run_to_end(job, watch)
    found = [collect(run) for collect in _collectors()]
    counters = run.counters | _joined(each.counters for each in found)
    printed = _joined(each.printed for each in found)
    result = Result(
        status=run.status,
        reason=run.reason,
        counters=dict(sorted(counters.items())),
        metrics=metrics.joined(printed, _joined(each.metrics for each in found)),
        host_seconds=run.simulation.host_seconds,
        settings=run.settings,
        provenance=_provenance(job),
        **_joined(each.fields for each in found),
    )
    if not (run.report.region or job.backend.times_every_phase(run.settings)):
        result = _of_the_run_phase(result)
    if run.report.region and not job.backend.times_outside_region:
        result = _of_the_region(result)
    keep_statistics(result, out or cache_folder(), run.simulation.statistics)
    return result
