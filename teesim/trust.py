"""What an enclave's owner has to trust, and whether its report shows what they meant to run."""

from teesim.attestation import expected_measurement, verify
from teesim.job import Job
from teesim.launch import enclave_input, launch_digest
from teesim.result import Attestation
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


def attestations(job: Job, reports: dict[int, bytes]) -> dict[int, Attestation]:
    """Checks each enclave's report against a measurement worked out here, from what was to run."""
    settings = job.point.effective
    expected = [
        expected_measurement(
            program.runtime.elf.flat_image(),
            settings["runtime.port"] != "supervisor",
            launch_digest(enclave_input(program, settings)),
        )
        for program in (job.programs if reports else [])
    ]
    return {
        enclave: Attestation(
            measurement=report[:32].hex(),
            report=report.hex(),
            rejection=verify(
                report, expected[(enclave - 1) % len(expected)], settings["attestation.nonce"]
            ),
        )
        for enclave, report in reports.items()
    }
