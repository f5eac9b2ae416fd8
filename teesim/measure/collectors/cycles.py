"""How long the measured span took, by phase, by cause and by owner."""

from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun

PHASES = ("create", "run", "destroy")


def _phases(run: FinishedRun) -> dict[str, int]:
    report = run.report
    if region := report.region:
        return {"create": region.late_setup, "run": region.cycles - region.late_setup, "destroy": 0}
    if not report.enclaves:  # as with a user's firmware that makes no marks
        return {"create": 0, "run": run.span.cycles, "destroy": 0}
    return {phase: report.phases[phase] for phase in PHASES}


def collect(run: FinishedRun) -> Collected:
    span = run.span
    fields = {
        "cycles": span.cycles,
        "instructions": span.instructions,
        "seconds": span.cycles / run.settings["core.frequency"],
        "phases": _phases(run),
        "breakdown": span.breakdown,
        "owners": span.owners,
    }
    return Collected(fields)
