"""Runs a point on Spike, and its windows on another back end too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from teesim.common.errors import HostError, InputError
from teesim.common.progress import progress_bar
from teesim.jobs.job import Job
from teesim.jobs.report import Bound, Counters, Totals
from teesim.measure.finished import FinishedRun, run_to_end
from teesim.runner.batch import workers_for
from teesim.settings.declarations import Settings
from teesim.workflows.confirm.estimate import Drawn, stratified_mean
from teesim.workflows.confirm.handover import Replays, replay_windows, work_difference
from teesim.workflows.confirm.points import jobs_for
from teesim.workflows.confirm.record import Confirmation, Counts, Window
from teesim.workflows.confirm.sampling import choose_windows, cycles_awake

MOST_WINDOWS = 10_000
MOST_WORK_DIFFERENCE = 0.05
LAST_CYCLES = 1000  # of a run, in which no window may end, since a replay would power off first


@dataclass(frozen=True)
class Plan:
    windows: int = 100
    length: int = 200_000  # these two in cycles
    warm_up: int = 100_000


def _busiest(owners: Counters) -> str:
    return max(owners.keys() - {"idle"}, key=lambda name: (owners[name], name))


def _counts_of(span: Totals) -> Counts:
    traps = span.counters["traps.exceptions"] + span.counters["traps.interrupts"]
    return Counts(cycles=span.cycles, instructions=span.instructions, traps=traps)


def _between(bounds: Sequence[Bound]) -> Counts:
    begin, end = bounds
    return Counts(
        **{name: getattr(end, name) - getattr(begin, name) for name in Counts.model_fields}
    )


def _whole(run: FinishedRun, job: Job) -> Window:
    with progress_bar(f"The run is short, so {job.backend.title} runs all of it.", 1) as advance:
        other = run_to_end(job, None)
        advance()
    found: dict[str, Any] = {"status": "failed", "reason": other.reason}
    if other.status == "ok":
        found = {"ratio": other.span.cycles / run.span.cycles, "backend": _counts_of(other.span)}
    owner = _busiest(run.span.owners)
    return Window(start=0, owner=owner, weight=1, spike=_counts_of(run.span), **found)


def _outcome(replays: Replays) -> dict[str, Any]:
    first, second = replays.first, replays.second
    if isinstance(second, str):
        return {"status": "failed", "reason": second}
    assert first.replay and second.replay
    spike = _between(first.replay.bounds)
    if second.ending != "replayed":
        reason = f"it ended with {second.ending} at pc {second.pcs[0]:#x}"
        return {"status": "failed", "reason": reason, "spike": spike}
    if len(second.replay.bounds) < 2:
        missed = first.replay.bounds[len(second.replay.bounds)]
        reason = f"it never came to pc {missed.pc:#x} as often as on Spike"
        return {"status": "diverged", "reason": reason, "spike": spike}
    backend = _between(second.replay.bounds)
    counts = {"spike": spike, "backend": backend}
    if (difference := work_difference(first, second)) > MOST_WORK_DIFFERENCE:
        reason = f"{difference:.0%} of the instructions were work that only one side did"
        return {"status": "diverged", "reason": reason, **counts}
    return {"ratio": backend.cycles / spike.cycles, **counts}


def _window(replays: Replays, origin: int, weight: float) -> Window:
    begin, end = replays.state.begin, replays.state.end
    owner = _busiest({name: cycles - begin.owners[name] for name, cycles in end.owners.items()})
    return Window(start=begin.cycles - origin, owner=owner, weight=weight, **_outcome(replays))


def _sampled(
    run: FinishedRun, other: Job, plan: Plan, workers: int
) -> tuple[tuple[float, float] | None, list[Window]]:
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
        at: _window(replays, samples[0].cycles, weights[at])
        for at, replays in zip(places, replayed, strict=True)
    }
    drawn = [
        Drawn(each.units, [ratio for at in each.windows if (ratio := windows[at].ratio)])
        for each in strata
    ]
    if estimate := stratified_mean(drawn):
        # Sleep lasts until a timer rings, on any core.
        awake = cycles_awake(run.span) / run.span.cycles
        estimate = 1 + awake * (estimate[0] - 1), awake * estimate[1]
    return estimate, list(windows.values())


def confirm_jobs(job: Job, other: Job, plan: Plan, workers: int) -> Confirmation:
    """`job` records samples."""
    run = run_to_end(job, None)
    cut_short = run.report.ending in ("limit.instructions", "limit.seconds")
    whole = run.status == "ok" and run.report.whole.cycles <= plan.windows * plan.length
    if run.status == "unsupported":
        raise InputError(f"this point cannot be confirmed: {run.reason}")
    if run.status != "ok" and not (
        cut_short and run.span.cycles > LAST_CYCLES and run.report.samples
    ):
        raise HostError(f"there is no run to confirm: {run.reason}")
    if whole:
        windows = [_whole(run, other)]
        estimate = (windows[0].ratio, 0.0) if windows[0].ratio else None
    else:
        estimate, windows = _sampled(run, other, plan, workers)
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
    if not isinstance(plan.windows, int) or not 2 <= plan.windows <= MOST_WINDOWS:
        raise InputError(f"windows: {windows} is not allowed; give 2 to {MOST_WINDOWS}")
    return confirm_jobs(*jobs_for(target, backend, *layers), plan, workers)
