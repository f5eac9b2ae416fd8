"""The host alters what the real runtime is to run: the program, or one of its modules."""

from dataclasses import replace

from teesim.build.cache import Artefact
from teesim.common.layouts import ModuleHeader
from teesim.jobs.job import Job
from teesim.jobs.program import Program
from teesim.jobs.result import Result
from teesim.measure import trust
from teesim.measure.running import measure
from teesim.workflows.audit.attacks import Setup
from teesim.workflows.audit.outcomes import Observation

WORKLOAD, HONEST, ALTERED = "micro/hello", "hello", "jello"
PLANTED_EXIT_CODE = 77  # as planted_code() of firmware/audit/host/main.c has it


def _run(job: Job, program: Program) -> Result:
    return measure(replace(job, programs=[program]))


def _failed(what: str, result: Result) -> Observation:
    return Observation("error", f"{what}: {result.reason or f'it printed {result.stdout!r}'}")


def program_is_altered(setup: Setup) -> Observation:
    """The host makes the digests match, so only the owner's check of the report can tell."""
    job, program = setup.job, setup.job.programs[0]
    honest = _run(job, program)
    attested = honest.enclaves[0].attestation if honest.enclaves else None
    if honest.stdout != f"{HONEST}\n" or (attested and attested.rejection):
        return _failed("the honest program failed", honest)
    content = program.executable.content.replace(HONEST.encode(), ALTERED.encode())
    altered = _run(job, replace(program, executable=Artefact(program.executable.path, content)))
    if altered.stdout != f"{ALTERED}\n":
        return _failed("the altered program did not run", altered)
    if not (report := altered.enclaves[0].attestation):
        return Observation("breached", "an altered program ran, and there was no report to check")
    reports, quote = {1: bytes.fromhex(report.report)}, bytes.fromhex(report.quote or "")
    if not (rejection := trust.attestations(job, reports, quote)[1].rejection):
        return Observation(
            "breached", "an altered program ran, and the verifier accepted its report"
        )
    if not rejection.startswith("the enclave measures"):
        return Observation("error", f"the report failed, but not for its measurement: {rejection}")
    return Observation("detected", "an altered program ran, but the verifier rejected its report")


def _with_planted_code(image: bytes, host: Artefact) -> bytes:
    code = host.elf.symbols["planted_code"]
    planted = host.elf.flat_image()[code.address - host.elf.entry :][: code.size]
    header = ModuleHeader.read(image)
    start = header.start - header.slot
    return image[:start] + planted + image[start + code.size :]


def module_is_altered(setup: Setup) -> Observation:
    """Every module's start becomes code that exits, and keeps its signature."""
    program = setup.job.programs[0]
    modules = [
        replace(each, image=_with_planted_code(each.image, setup.host)) for each in program.modules
    ]
    result = _run(setup.job, replace(program, modules=modules))
    if result.exit_code == PLANTED_EXIT_CODE:
        return Observation("breached", f"code put into the {result.modules[0]} module ran")
    if "the signature does not hold" in (result.reason or "") and not result.modules:
        return Observation("detected", "the runtime refused an altered module for its signature")
    return _failed("the altered module neither ran nor was refused", result)
