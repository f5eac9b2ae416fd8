"""The counters over time."""

import csv
import io
import itertools

from teesim.jobs.job import Job
from teesim.jobs.report import Report, Totals
from teesim.jobs.result import Result
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun


def _flat(totals: Totals) -> dict[str, int]:
    flat = {"cycles": totals.cycles, "instructions": totals.instructions}
    for part, shares in (("breakdown", totals.breakdown), ("owners", totals.owners)):
        flat |= {f"{part}.{name}": cycles for name, cycles in shares.items()}
    return flat | totals.counters


def _samples(job: Job, report: Report) -> list[dict[str, float]]:
    """What each interval added. `seconds` is its end, counted from the measurement's start."""
    taken, frequency = list(map(_flat, report.samples)), job.point.settings["core.frequency"]
    # A counter of exits is absent until its first.
    taken = [dict.fromkeys(taken[-1], 0) | each for each in taken]
    return [
        {"seconds": (after["cycles"] - taken[0]["cycles"]) / frequency}
        | {name: after[name] - before[name] for name in after}
        for before, after in itertools.pairwise(taken)
        if after != before
    ]


def samples_csv(result: Result) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, result.samples[0] if result.samples else ["seconds"])
    writer.writeheader()
    writer.writerows(result.samples)
    return text.getvalue()


def collect(run: FinishedRun) -> Collected:
    return Collected({"samples": _samples(run.job, run.report)})
