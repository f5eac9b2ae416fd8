"""Says in words why a run did not end well."""

import re
from typing import Any

from teesim.job import Job
from teesim.records import Log
from teesim.result import Status
from teesim.settings.declarations import show
from teesim.sources import firmware_constant

CAUSES = {
    0: "a misaligned fetch",
    1: "a fetch access fault",
    2: "an illegal instruction",
    3: "a breakpoint",
    4: "a misaligned load",
    5: "a load access fault",
    6: "a misaligned store",
    7: "a store access fault",
    **dict.fromkeys((8, 9, 11), "an ecall"),
    12: "a fetch page fault",
    13: "a load page fault",
    15: "a store page fault",
}


def verdict(job: Job, report: dict[str, Any], log: Log) -> tuple[Status, str | None]:
    if log.unsupported:
        return "unsupported", _with_symbols(job, *log.unsupported[0])
    if log.failures:
        enclave, text = log.failures[0]
        subject = f"enclave {enclave}: " if enclave else ""
        return "error", subject + _with_symbols(job, enclave, text)
    if report["ending"] == "exit":
        return "ok", None
    status: Status = "limit" if report["ending"].startswith("limit") else "error"
    # With several programs, the one that was running is not known.
    enclave = 1 if len(job.programs) == 1 else 0
    return status, _with_symbols(job, enclave, _stop(job, report))


def _stop(job: Job, report: dict[str, Any]) -> str:
    ending, trap = report["ending"], report["last_trap"]
    where = f"at pc {report['registers']['pc']:#x}"
    if ending == "asleep":
        return f"the hart waits {where} for an interrupt that nothing will raise"
    cause = CAUSES.get(trap["cause"], "an interrupt")
    last_trap = f"{cause} at pc {trap['pc']:#x}, with trap value {trap['value']:#x}"
    if ending == "trap-loop":
        return f"the guest faults in a loop: after {last_trap}, its handler {where} itself traps"

    limit = f"{ending}={show(ending, job.point.settings[ending])}"
    window = report["window"]
    storm = window["counters"]["traps.exceptions"] * 2000 > window["instructions"]
    detail = f"; it traps constantly, last for {last_trap}" if storm else ""
    if ending == "limit.stuck":
        return f"the guest hangs {where}: it has gone round the same states for {limit}{detail}"
    return f"reached {limit} {where}{detail}"


def _with_symbols(job: Job, enclave: int, text: str) -> str:
    images = [(job.firmware.elf, 0)]
    if job.programs:
        program = job.programs[(enclave - 1) % len(job.programs)]
        images.append((program.runtime.elf, firmware_constant("RUNTIME_BASE")))
        if enclave:
            images.append((program.executable.elf, program.executable.elf.load_offset))

    def name(match: re.Match[str]) -> str:
        found = (elf.symbol_at(int(match[1], 16) - offset) for elf, offset in images)
        symbol = next(filter(None, found), None)
        return f"{match[0]} ({symbol})" if symbol else match[0]

    return re.sub(r"pc (0x[0-9a-f]+)", name, text)
