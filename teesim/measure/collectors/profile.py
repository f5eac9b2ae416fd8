"""The cycles and instructions of each function."""

from collections import Counter

from teesim.common.layouts import RUNTIME_BASE
from teesim.jobs.job import Job
from teesim.jobs.report import Report
from teesim.jobs.result import Function
from teesim.jobs.symbols import symbol_at
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun
from teesim.settings.checks import MEGAPAGE


def _profile(job: Job, report: Report) -> list[Function]:
    """The costliest first. Code without a symbol goes by its page."""
    cycles: Counter[tuple[str, str]] = Counter()
    instructions: Counter[tuple[str, str]] = Counter()
    for group in report.profile:
        for pc, spent, retired in group.costs:
            # A runtime starts at its physical address, before it has page tables.
            in_runtime = job.programs and group.owner == "runtime"
            named = RUNTIME_BASE + pc % MEGAPAGE if in_runtime else pc
            key = symbol_at(job, group.domain, named) or f"{pc & ~0xFFF:#x}", group.owner
            cycles[key] += spent
            instructions[key] += retired
    return [
        Function(name=name, owner=owner, cycles=spent, instructions=instructions[name, owner])
        for (name, owner), spent in sorted(cycles.items(), key=lambda item: (-item[1], item[0]))
    ]


def collect(run: FinishedRun) -> Collected:
    return Collected({"profile": _profile(run.job, run.report)})
