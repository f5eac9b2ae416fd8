"""What the first enclave's owner has to trust."""

from teesim.common.layouts import HOST_BASE
from teesim.jobs.job import Job
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun


def _trusted_bytes(job: Job, modules: list[str]) -> dict[str, int]:
    """The size of each image under the first enclave's program: code and initial data."""
    if not job.programs:
        return {}
    program = job.programs[0]
    monitor = [part for part in job.firmware.elf.segments if part.physical < HOST_BASE]
    images = {"monitor": monitor, "manager": program.runtime.elf.segments}
    if job.host and (system := job.host.trusted_bytes()):
        return {"monitor": sum(len(part.content) for part in monitor), **system}
    images |= {
        each.name: each.program.elf.segments for each in program.modules if each.name in modules
    }
    return {name: sum(len(part.content) for part in parts) for name, parts in images.items()}


def collect(run: FinishedRun) -> Collected:
    modules = run.log.modules[1]
    fields = {
        "modules": modules,
        "trusted_bytes": _trusted_bytes(run.job, modules),
        "sealed_root": run.log.sealed_root.hex() or None,
    }
    return Collected(fields)
