"""What a point costs against its baseline, or why that cannot be said."""

import statistics
from typing import Any

from teesim.common.revision import revision_of
from teesim.experiments.columns import SHARES
from teesim.jobs.backend import backend_of
from teesim.jobs.result import Result
from teesim.measure import streams
from teesim.settings import metrics
from teesim.settings.metrics import RUN_PHASE
from teesim.store.points import StoredPoint

CLEARING = {f"overhead_{name}": f"memory.{name}_cycles" for name in ("zeroing", "scrubbing")}
COLUMNS = (*SHARES, "overhead_of")
NOISE = 0.005  # moving code or data by a few lines changes a run by some tenths of a percent


def _finished(result: Result) -> bool:
    return result.status == "ok" and result.exit_code == 0


def metrics_of(result: Result) -> dict[str, float]:
    """With the enclaves' CPU time, if each has had all that it needs."""
    times = [each.cpu_cycles for each in result.enclaves if each.cpu_cycles is not None]
    if not (_finished(result) and times):
        return result.metrics
    cpu = {"mean": statistics.fmean(times), "most": max(times)}
    return metrics.joined(result.metrics, {f"enclaves.{k}_cpu_cycles": v for k, v in cpu.items()})


def of_baseline(baseline: Result) -> dict[str, float]:
    """By column, with PREFIX before each metric. One that did not finish has nothing to compare."""
    phases = {f"phases.{name}": cycles for name, cycles in baseline.phases.items()}
    reported = {metrics.PREFIX + name: value for name, value in metrics_of(baseline).items()}
    return {"cycles": baseline.cycles} | phases | reported if _finished(baseline) else {}


def _value(metric: str, result: Result) -> float | None:
    found = metrics_of(result) | {RUN_PHASE: result.phases["run"]}
    return found.get(metric, found.get(metric.removeprefix(metrics.PREFIX)))


def _excess(cost: float, base: float) -> float | None:
    return cost / base - 1 if cost >= 0 and base > 0 else None


def _total(result: Result, baseline: Result) -> dict[str, float | None]:
    """With the parts of it that clear memory. A back end may time only the run phase."""
    runs = (each.settings for each in (result, baseline))
    if not all(backend_of(each).times_every_phase(each) for each in runs):
        return {}
    return {"overhead_total": _excess(result.cycles, baseline.cycles)} | {
        column: (result.counters[name] - baseline.counters[name]) / baseline.cycles
        for column, name in CLEARING.items()
        if name in result.counters and name in baseline.counters and baseline.cycles
    }


def _lower_bounds(point: StoredPoint, result: Result, baseline: Result) -> dict[str, Any]:
    """Only cycles are sure to have grown had the run gone on, and not what a program prints."""
    bounds = _total(result, baseline)
    if point.metric in (None, RUN_PHASE):
        bounds["overhead"] = _excess(result.phases["run"], baseline.phases["run"])
    telling = {column: bound for column, bound in bounds.items() if bound and bound >= NOISE}
    return telling | ({"overhead_of": RUN_PHASE} if "overhead" in telling else {})


def _of_metric(point: StoredPoint, result: Result, baseline: Result) -> dict[str, Any]:
    """A rate's overhead is that of the time for the same work, so that worse is positive."""
    metric = point.metric or point.comparison.get("metric") or RUN_PHASE
    value, base = _value(metric, result), _value(metric, baseline)
    if value is None or base is None:
        lost = any(each.counters.get("output.lost_bytes") for each in (result, baseline))
        return {"reason": f"no metric {metric} was reported" + ": output was lost" * lost}
    if not (better := point.comparison.get("better") or metrics.built_in_direction(metric)):
        return {
            "reason": f"it is not known which way {metric} is better; beside metric, in the "
            'experiment or workload file, put better = "lower" or "higher"'
        }
    overhead = _excess(value, base) if better == "lower" else _excess(base, value)
    if overhead is None:
        return {"reason": f"{metric} is {value:g} against {base:g}, which gives no ratio"}
    return {"overhead": overhead, "overhead_of": metric}


def overheads(point: StoredPoint, result: Result, baseline: Result) -> dict[str, Any]:
    """Some of COLUMNS, and a `reason` for what is missing, unless the run's own result shows it."""
    if revision_of(result.provenance) != revision_of(baseline.provenance):
        return {"reason": "its baseline was made by another teesim; run the study again"}
    if result.status == "limit" and _finished(baseline):
        return _lower_bounds(point, result, baseline)
    if not _finished(result):
        return {}
    if not _finished(baseline):
        why = baseline.reason or f"exit code {baseline.exit_code}"
        return {"reason": f"its baseline did not finish: {why}"}
    if point.comparison.get("same_output") and (how := streams.first_difference(result, baseline)):
        return {"reason": f"other work: {how}; overhead.same_output=false compares them anyway"}
    return _total(result, baseline) | _of_metric(point, result, baseline)
