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
    span, report = run.span, run.report
    if run.status == "limit" and run.job.programs and not (report.enclaves or report.region):
        # The host was still starting, which is no part of any phase.
        nothing = {"cycles": 0, "instructions": 0, "seconds": 0, "breakdown": {}, "owners": {}}
        return Collected(nothing | {"phases": dict.fromkeys(PHASES, 0)})
    fields = {
        "cycles": span.cycles,
        "instructions": span.instructions,
        "seconds": span.cycles / run.settings["core.frequency"],
        "phases": _phases(report),
        "breakdown": span.breakdown,
        "owners": span.owners,
    }
    return Collected(fields)
