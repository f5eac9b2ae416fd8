"""Judges a window by what the two back ends made of it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from teesim.jobs.report import Bound, Counters, Report, Totals
from teesim.measure.finished import FinishedRun
from teesim.workflows.confirm.handover import Replays
from teesim.workflows.confirm.record import Counts, Window

MOST_WORK_DIFFERENCE = 0.05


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


def _work_difference(first: Report, second: Report) -> float:
    """The share of two replays' instructions that was work which only one of them did."""
    assert first.replay and second.replay
    one, other = Counter(first.replay.visits), Counter(second.replay.visits)
    bounds = (first.replay.bounds, second.replay.bounds)
    instructions = sum(end.instructions - begin.instructions for begin, end in bounds)
    return ((one - other).total() + (other - one).total()) / instructions


def _outcome(replays: Replays) -> dict[str, Any]:
    first, second = replays.first, replays.second
    if isinstance(second, str):
        return {"status": "failed", "reason": second}
    assert first.replay and second.replay
    spike = _between(first.replay.bounds)
    if len(second.replay.bounds) < 2:
        missed = first.replay.bounds[len(second.replay.bounds)]
        reason = f"it never came to pc {missed.pc:#x} as often as on Spike"
        return {"status": "diverged", "reason": reason, "spike": spike}
    backend = _between(second.replay.bounds)
    counts = {"spike": spike, "backend": backend}
    if (difference := _work_difference(first, second)) > MOST_WORK_DIFFERENCE:
        reason = f"{difference:.0%} of the instructions were work that only one side did"
        return {"status": "diverged", "reason": reason, **counts}
    return {"ratio": backend.cycles / spike.cycles, **counts}


def replayed_window(replays: Replays, origin: int, weight: float) -> Window:
    begin, end = replays.state.begin, replays.state.end
    owner = _busiest({name: cycles - begin.owners[name] for name, cycles in end.owners.items()})
    return Window(start=begin.cycles - origin, owner=owner, weight=weight, **_outcome(replays))


def whole_window(run: FinishedRun, other: FinishedRun) -> Window:
    found: dict[str, Any] = {"status": "failed", "reason": other.reason}
    if other.status == "ok" and other.log.exit_codes != run.log.exit_codes:
        found = {"status": "diverged", "reason": "the programs exited with other codes"}
    elif other.status == "ok":
        found = {"ratio": other.span.cycles / run.span.cycles, "backend": _counts_of(other.span)}
    owner = _busiest(run.span.owners)
    return Window(start=0, owner=owner, weight=1, spike=_counts_of(run.span), **found)
