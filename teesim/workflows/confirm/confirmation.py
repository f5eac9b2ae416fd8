"""Runs a point on Spike, and its windows on another back end too."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from teesim.common.errors import HostError, InputError
from teesim.common.progress import progress_bar
from teesim.jobs.job import Job
from teesim.measure.finished import FinishedRun, run_to_end
from teesim.runner.batch import workers_for
from teesim.settings.declarations import Settings
from teesim.workflows.confirm.estimate import Drawn, disturbance, stratified_ratio
from teesim.workflows.confirm.handover import replay_windows
from teesim.workflows.confirm.points import jobs_for
from teesim.workflows.confirm.record import Confirmation, Window
from teesim.workflows.confirm.sampling import Stratum, choose_windows, cycles_awake
from teesim.workflows.confirm.windows import replayed_window, whole_window

FEWEST_WINDOWS = 4  # fewer make one stratum, whose interval leaves out any rare stretch
MOST_WINDOWS = 10_000
LAST_CYCLES = 1000  # of a run, in which no window may end, since a replay would power off first
FEWEST_CYCLES = 2 * LAST_CYCLES

Estimate = tuple[float, float] | None  # the ratio, and half of its interval


@dataclass(frozen=True)
class Plan:
    windows: int = 100
    length: int = 200_000  # these two in cycles
    warm_up: int = 100_000


def _whole(run: FinishedRun, other: Job) -> tuple[Estimate, list[Window]]:
    with progress_bar(f"The run is short, so {other.backend.title} runs all of it.", 1) as advance:
        window = whole_window(run, run_to_end(other, None))
        advance()
    return (window.ratio, 0.0) if window.ratio else None, [window]


def _estimate(
    run: FinishedRun, strata: Sequence[Stratum], windows: Mapping[range, Window]
) -> Estimate:
    found = {at: each for at, each in windows.items() if each.ratio}
    drawn = [
        Drawn(each.units, each.variety, [x for at in each.windows if (x := windows[at].ratio)])
        for each in strata
    ]
    if not (estimate := stratified_ratio(drawn)):
        return None
    ratio, half = estimate
    changes = [(x.weight, x.spike.cycles / len(at) - 1) for at, x in found.items() if x.spike]
    half = math.hypot(half, ratio * disturbance(changes))
    awake = cycles_awake(run.span) / run.span.cycles  # sleep lasts until a timer rings, on any core
    return 1 + awake * (ratio - 1), awake * half


def _sampled(
    run: FinishedRun, other: Job, plan: Plan, workers: int
) -> tuple[Estimate, list[Window]]:
    samples, seed = run.report.samples, run.settings["seed"]
    end = min(cycles_awake(samples[-1]), cycles_awake(run.report.whole) - LAST_CYCLES)
    span = range(cycles_awake(samples[0]), end)
    strata = choose_windows(samples, span, plan.windows, plan.length, seed)
    units = sum(each.units for each in strata)
    weights = {at: each.units / units / len(each.windows) for each in strata for at in each.windows}
    places = sorted(weights, key=lambda each: each.start)
    title = f"Replaying {len(places)} windows on {other.backend.title}."
    with progress_bar(title, len(places)) as advance:
        replayed = replay_windows((run.job, other), places, plan.warm_up, workers, advance)
    windows = {
        at: replayed_window(replays, samples[0].cycles, weights[at])
        for at, replays in zip(places, replayed, strict=True)
    }
    return _estimate(run, strata, windows), list(windows.values())


def _check(run: FinishedRun) -> None:
    if run.status == "unsupported":
        raise InputError(f"this point cannot be confirmed: {run.reason}")
    cut_short = run.report.ending in ("limit.instructions", "limit.seconds")
    if run.status != "ok" and not (cut_short and run.report.samples):
        raise HostError(f"there is no run to confirm: {run.reason}")
    if (cycles := cycles_awake(run.span)) < FEWEST_CYCLES:
        raise InputError(f"{cycles} cycles are too few to confirm; measure {FEWEST_CYCLES} or more")


def confirm_jobs(job: Job, other: Job, plan: Plan, workers: int) -> Confirmation:
    """`job` records samples."""
    _check(run := run_to_end(job, None))
    # A limit would end the other back end's run at another place in the program.
    whole = run.status == "ok" and run.report.whole.cycles <= plan.windows * plan.length
    estimate, windows = _whole(run, other) if whole else _sampled(run, other, plan, workers)
    ratio, half = estimate or (None, None)
    return Confirmation(
        backend=other.point.settings["backend"],
        cycles=run.span.cycles,
        whole=whole,
        ratio=ratio,
        ratio_ci95=half,
        windows=windows,
    )


def run_confirm(
    target: Any, backend: str, windows: int | None, jobs: int | None, *layers: Settings
) -> Confirmation:
    """`target` is a workload, or DIR:ID."""
    plan, workers = Plan() if windows is None else Plan(windows), workers_for(jobs)
    if not isinstance(plan.windows, int) or not FEWEST_WINDOWS <= plan.windows <= MOST_WINDOWS:
        raise InputError(
            f"windows: {windows} is not allowed; give {FEWEST_WINDOWS} to {MOST_WINDOWS}"
        )
    return confirm_jobs(*jobs_for(target, backend, *layers), plan, workers)
