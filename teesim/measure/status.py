"""A run's status, and in words the reason why it did not end well."""

import re

from teesim.common.layouts import LOG_OUTPUT_SIZE
from teesim.jobs.job import Job
from teesim.jobs.records import Log
from teesim.jobs.report import Report
from teesim.jobs.result import Status
from teesim.jobs.symbols import place_of
from teesim.measure import violations
from teesim.settings.declarations import show

CAUSES = {
    0: "a misaligned fetch",
    1: "a fetch access fault",
    2: "an illegal instruction",
    3: "a breakpoint",
    4: "a misaligned load",
    5: "a load access fault",
    6: "a misaligned store",
    7: "a store access fault",
    **dict.fromkeys((8, 9, 10, 11), "an ecall"),
    12: "a fetch page fault",
    13: "a load page fault",
    15: "a store page fault",
    20: "a fetch guest-page fault",
    21: "a load guest-page fault",
    22: "a virtual instruction",
    23: "a store guest-page fault",
}


def not_exited(job: Job, log: Log) -> int:
    """How many of the enclaves, or of the processes that stand for them."""
    exited = log.process_exit_codes if job.has_processes else log.exit_codes
    return max(int(job.point.settings["enclaves"]) - len(exited), 0)


def status_of(job: Job, report: Report, log: Log) -> tuple[Status, str | None]:
    if report.ending.startswith("plugin "):
        _, key, what = report.ending.split(" ", 2)
        return "error", f"{key}={job.point.settings[key]} {what}"
    if report.ending.startswith("refusal "):
        why = report.ending.partition(" ")[2]
        return "unsupported", f"at pc {report.registers['pc']:#x}: {why}"
    status, reason = _firmware_status(job, report, log)
    # The monitor is optimised as a whole, so its symbols may not show whose code failed.
    own = [each for each in job.point.plugins if each.is_users and each.ending_in(".c")]
    cut_short = report.ending in ("limit.instructions", "limit.seconds")
    if own and job.programs and status != "ok" and not cut_short:
        reason = f"with {', '.join(map(str, own))}: {reason}"
    return status, reason


def _firmware_status(job: Job, report: Report, log: Log) -> tuple[Status, str | None]:
    if report.violation:
        return "violation", violations.describe(job, report.violation)
    if log.unsupported:
        return "unsupported", _with_symbols(job, *log.unsupported[0])
    if log.failures:
        enclave, text = log.failures[0]
        subject = f"enclave {enclave}: " if enclave else ""
        return "error", subject + _with_symbols(job, enclave, text)
    if report.ending == "exit" and job.programs and (early := _too_early(job, log)):
        return "error", f"the machine was powered off {early}"
    if report.ending == "exit" and (bound := report.unreached):
        return "error", f"the guest exited before {bound}={job.point.settings[bound]}"
    if report.ending == "exit" and job.point.settings["outputs"] and log.lost_output:
        most = LOG_OUTPUT_SIZE >> 20
        return "error", f"its output and files pass the limit of {most} MiB; ask for fewer outputs"
    if report.ending in ("exit", "roi.stop"):
        return "ok", None
    status: Status = "limit" if report.ending.startswith("limit") else "error"
    # With several programs, the one that was running is not known.
    enclave = 1 if len(job.programs) == 1 else 0
    return status, _with_symbols(job, enclave, _stop(job, report))


def _too_early(job: Job, log: Log) -> str | None:
    if not log.complete:
        return "before the host had accounted for every enclave"
    missing = not_exited(job, log)
    return f"though {missing} of the enclaves had not exited" if missing else None


def _stop(job: Job, report: Report) -> str:
    ending, trap = report.ending, report.last_trap
    where = f"at pc {report.registers['pc']:#x}"
    everywhere = where
    if len(report.pcs) > 1:
        everywhere = (
            f"({', '.join(f'hart {id} at pc {pc:#x}' for id, pc in enumerate(report.pcs))})"
        )
    if ending == "asleep":
        who = "every hart" if len(report.pcs) > 1 else "the hart"
        return f"{who} waits {everywhere} for an interrupt that nothing will raise"
    if ending == "stalled":
        return f"the core has locked up: it completes no instruction after the one {where}"
    if ending == "htif":
        return f"the guest calls HTIF {where}, which here can only exit; print through the UART"
    if ending == "htif-block":
        return (
            f"the guest hangs {where}, having written to tohost an even number that is no address "
            "in RAM; to exit, write twice the exit code plus 1"
        )
    if ending == "panic":
        return "the kernel has stopped with a panic"
    cause = CAUSES.get(trap.cause, "an interrupt")
    last_trap = f"{cause} at pc {trap.pc:#x}, with trap value {trap.value:#x}"
    if ending == "trap-loop":
        return f"the guest faults in a loop: after {last_trap}, its handler {where} itself traps"

    limit = f"{ending}={show(ending, job.point.settings[ending])}"
    span = report.window if report.enclaves else report.whole
    storm = span.counters["traps.exceptions"] * 2000 > span.instructions
    detail = f"; it traps constantly, last for {last_trap}" if storm else ""
    if ending == "limit.idle":
        return f"the kernel has been idle and silent for {limit}; have it power off when it is done"
    if ending == "limit.stuck":
        return f"the guest hangs {everywhere}: it has made no progress for {limit}{detail}"
    return f"reached {limit} {everywhere}{detail}"


def _with_symbols(job: Job, enclave: int, text: str) -> str:
    def name(match: re.Match[str]) -> str:
        symbol = place_of(job, enclave, int(match[1], 16))
        return f"{match[0]} ({symbol})" if symbol else match[0]

    def cause(match: re.Match[str]) -> str:
        return CAUSES.get(int(match[1]), match[0])

    return re.sub(r"pc (0x[0-9a-f]+)", name, re.sub(r"(?<=took )trap (\d+)", cause, text))
