"""Whether each enclave's report shows what its owner meant to run."""

from teesim.common.layouts import HOST_BASE, MONITOR_BASE
from teesim.jobs.design import design_of
from teesim.jobs.job import Job
from teesim.jobs.launch import enclave_input, launch_digest
from teesim.jobs.result import Attestation
from teesim.measure.attestation import expected_measurement, verify, verify_quote


def _expected(job: Job, turn: int) -> bytes:
    if job.host and (own := job.host.measured()):
        return expected_measurement(own[0], False, own[1])
    settings, program = job.point.effective, job.programs[turn]
    design = design_of(job.point.design)
    image, ports = (
        design.measured(program.runtime.elf.flat_image(), turn, settings),
        design.ports(settings),
    )
    user_mode = ports[turn % len(ports)] != "supervisor"
    packed = enclave_input(program, settings, design=design)
    return expected_measurement(image, user_mode, launch_digest(packed))


def _fault_in(job: Job, quote: bytes) -> str | None:
    elf = job.firmware.elf
    image, start = elf.flat_image(), MONITOR_BASE
    monitor = image[elf.address_of("launch") - start : elf.address_of("image_end") - start]
    host = image[HOST_BASE - start :]
    return verify_quote(quote, host, monitor, job.point.settings["attestation.nonce"])


def attestations(job: Job, reports: dict[int, bytes], quote: bytes = b"") -> dict[int, Attestation]:
    """Checks each enclave's report against a measurement worked out here, from what was to run.
    Some designs need the `quote` that vouches for their monitor's key."""
    if not reports:
        return {}
    expected = [_expected(job, turn) for turn in range(len(job.programs))]
    nonce, quoted = job.point.settings["attestation.nonce"], design_of(job.point.design).is_quoted
    seed = job.point.settings["seed"]
    fault = _fault_in(job, quote) if quoted else None
    return {
        enclave: Attestation(
            measurement=report[:32].hex(),
            report=report.hex(),
            rejection=fault
            or verify(report, expected[(enclave - 1) % len(expected)], nonce, quote[-64:], seed),
            quote=quote.hex() or None,
        )
        for enclave, report in reports.items()
    }
