"""How long the measured span took, by phase, by cause and by owner."""

from teesim.jobs.report import Report
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun

PHASES = ("create", "run", "destroy")


def _phases(report: Report) -> dict[str, int]:
    if region := report.region:
        return {"create": region.late_setup, "run": region.cycles - region.late_setup, "destroy": 0}
    return {phase: report.phases[phase] for phase in PHASES}


def collect(run: FinishedRun) -> Collected:
    span = run.span
    fields = {
        "cycles": span.cycles,
        "instructions": span.instructions,
        "seconds": span.cycles / run.settings["core.frequency"],
        "phases": _phases(run.report),
        "breakdown": span.breakdown,
        "owners": span.owners,
    }
    return Collected(fields)
