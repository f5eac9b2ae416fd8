"""`run` and `exec`: one point."""

from teesim.jobs.builder import Builder
from teesim.jobs.job import Job
from teesim.jobs.resolver import Resolver
from teesim.jobs.result import Result
from teesim.jobs.simulation import Watch
from teesim.measure.running import measure
from teesim.settings.declarations import Settings, parse_layers
from teesim.settings.ignoring import warn_of
from teesim.settings.workloads import check_parameters, members
from teesim.workflows.exports import Exports


def job_for(*layers: Settings) -> Job:
    """One point, checked and built."""
    point = Resolver().resolve(given := parse_layers(*layers))
    check_parameters(given, members(point.settings["workload"]), given.get("args") is not None)
    warn_of({key: point.why_ignored(key) for key in given})
    return Builder().job(point)


def run_job(job: Job, exports: Exports | None = None, watch: Watch | None = None) -> Result:
    """It is refused if `exports` could not be written afterwards."""
    if exports:
        exports.check(job)
        exports.write_tree(job)
    if not exports or (exports.gdb is None and not exports.trace) or job.point.unsupported:
        return measure(job, watch)
    from teesim.workflows.debugging import attached  # which would slow every run's start

    with attached(job, exports.gdb, exports.trace) as debugged:
        return measure(debugged, watch)
