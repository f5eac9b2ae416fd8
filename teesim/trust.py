"""What an enclave's owner has to trust, and whether its report shows what they meant to run."""

from teesim.job import Job
from teesim.sources import firmware_constant


def trusted_bytes(job: Job, modules: list[str]) -> dict[str, int]:
    """The size of each image beneath the first enclave's program: code and initial data."""
    if not job.programs:
        return {}
    program, host_base = job.programs[0], firmware_constant("HOST_BASE")
    monitor = [part for part in job.firmware.elf.segments if part.physical < host_base]
    images = {"monitor": monitor, "manager": program.runtime.elf.segments}
    images |= {
        each.name: each.program.elf.segments for each in program.modules if each.name in modules
    }
    return {name: sum(len(part.content) for part in parts) for name, parts in images.items()}
