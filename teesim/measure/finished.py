"""A run that has ended: what the simulator and the firmware said, and what follows from both."""

from teesim.common.layouts import LOG_BASE, LOG_SIZE
from teesim.jobs.console import panic_in
from teesim.jobs.job import Job
from teesim.jobs.machine_settings import counter_table
from teesim.jobs.records import Log, read_counters, read_log
from teesim.jobs.report import Report
from teesim.jobs.simulation import Simulation, Watch, simulate
from teesim.measure.status import status_of
from teesim.measure.trust import attestations

# Every result has these, so that designs line up in one table.
ALWAYS_COUNTED = dict.fromkeys(("lpmp.faults", "enclaves.completed", "enclaves.peak_live"), 0)
OF_THE_WHOLE_RUN = {"output.lost_bytes"}  # as the output is, even with a region of interest


def _monitor_counters(report: Report, final: dict[str, int]) -> dict[str, int]:
    """`final` are those at the end of the run."""
    if not report.region:
        return ALWAYS_COUNTED | final
    whole = {name: final[name] for name in OF_THE_WHOLE_RUN & final.keys()}
    before, after = (read_counters(bytes(table)) for table in report.counters_at_bounds)
    after = dict.fromkeys(final, 0) if report.unreached == "roi.begin" else after or final
    within = {name: count - before.get(name, 0) for name, count in after.items()}
    # Marks also tell of enclaves that could not be created, and of the host's processes.
    peak = min(report.most_alive_in_region, after.get("enclaves.peak_live", 0))
    return ALWAYS_COUNTED | within | whole | {"enclaves.peak_live": peak}


class FinishedRun:
    """What each collector is given."""

    def __init__(self, job: Job, simulation: Simulation, log: Log) -> None:
        self.job, self.simulation, self.log = job, simulation, log
        self.settings, self.report = job.point.settings, simulation.report
        # The part of the run that its result is of, and what was counted in it.
        self.span = self.report.region or (
            self.report.window if job.programs else self.report.whole
        )
        self.counters = _monitor_counters(self.report, log.counters) | self.span.counters
        self.attestations = attestations(job, log.reports, log.quote + log.monitor_key)
        self.status, self.reason = status_of(job, self.report, log)
        for number, each in self.attestations.items():
            if each.rejection and self.status == "ok":
                self.status = "error"
                self.reason = f"enclave {number} failed attestation: {each.rejection}"


def _simulate_with_log(job: Job, watch: Watch | None) -> tuple[Simulation, Log]:
    """A run that is cut short never sends its log, which is then taken from RAM."""
    counters = counter_table(job)
    log_range = range(LOG_BASE, LOG_BASE + LOG_SIZE)
    simulation = simulate(job, [log_range, counters], watch)
    if not simulation.dumps:
        return simulation, read_log(simulation.console)
    log = read_log(simulation.dumps[0])
    log.counters = read_counters(simulation.dumps[1])
    if job.host and (failure := job.host.failure_in(simulation.console)):
        log.failures.append((0, failure))
    return simulation, log


def run_to_end(job: Job, watch: Watch | None) -> FinishedRun:
    """A user's own firmware writes no log."""
    if job.programs:
        return FinishedRun(job, *_simulate_with_log(job, watch))
    simulation, log = simulate(job, watch=watch), Log()
    if simulation.report.ending not in ("exit", "roi.stop") and (
        panic := panic_in(simulation.console)
    ):
        log.failures.append((0, f"the kernel has stopped: {panic}"))
    return FinishedRun(job, simulation, log)
