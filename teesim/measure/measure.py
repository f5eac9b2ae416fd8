"""Runs a job, and joins what the simulator and the firmware report into a result."""

import functools
import re
from ctypes import c_int64
from pathlib import Path
from typing import Any

from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.common.layouts import LOG_BASE, LOG_SIZE
from teesim.common.revision import REVISION
from teesim.jobs.job import Job
from teesim.jobs.machine_settings import counter_table
from teesim.jobs.records import Log, process_author, read_counters, read_log
from teesim.jobs.result import Attestation, Enclave, Result
from teesim.jobs.simulation import Simulation, Watch, simulate
from teesim.measure import accesses, encryption, exits, explain, region, streams, traces, trust
from teesim.measure.statistics import keep_statistics
from teesim.settings import communication, metrics, tweaks

# Every result has these, so that designs line up in one table.
ALWAYS_COUNTED = dict.fromkeys(("lpmp.faults", "enclaves.completed", "enclaves.peak_live"), 0)
PHASES = ("create", "run", "destroy")
CONSOLE_LIMIT = 80 << 20  # as in sim/common/console.h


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


@functools.cache
def _call_names() -> dict[int, str]:
    """Linux's, from the header that the compiler ships."""
    header = Path(tools.zig()).parent / "lib/libc/include/riscv-linux-any/asm/unistd_64.h"
    return {
        int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", header.read_text())
    }


def _provenance(job: Job) -> dict[str, Any]:
    versions = {package: tools.version(package) for package in ("teesim", "spike", "ziglang")}
    versions |= job.backend.versions
    return {"key": job.key, "revision": REVISION, "versions": versions, **job.artefacts}


def _not_run(job: Job, reason: str) -> Result:
    nothing: dict[str, Any] = dict.fromkeys(
        ("cycles", "instructions", "seconds", "host_seconds"), 0
    )
    nothing |= streams.fields(b"", b"") | {"exit_code": None, "checker": "inactive"}
    nothing |= {"enclaves": [], "unknown_calls": [], "breakdown": {}, "metrics": {}}
    return Result(
        status="unsupported",
        reason=reason,
        phases=dict.fromkeys(PHASES, 0),
        counters=ALWAYS_COUNTED,
        settings=job.point.settings,
        provenance=_provenance(job),
        **nothing,
    )


def _enclave(job: Job, log: Log, seen: dict[str, int], attestation: Attestation | None) -> Enclave:
    """`seen` is the simulator's account of it. Once output is lost, no metric is surely last."""
    settings, number = job.point.settings, seen["id"]
    frequency, process = settings["core.frequency"], process_author(number)
    code, client_code = log.exit_codes.get(number), log.process_exit_codes.get(process)
    if job.has_processes:
        code, client_code = client_code, None
    stdout, stderr = ([each[number], each[process]] for each in (log.stdout, log.stderr))
    texts = (each.decode(errors="replace") for each in stdout + stderr)
    by_linux = [round(seconds * frequency) for seconds in log.cpu_seconds[number - 1 : number]]
    return Enclave(
        cpu_cycles=by_linux[0] if by_linux else seen["cpu_cycles"],
        completion_seconds=seen["completed"] / frequency if "completed" in seen else None,
        exit_code=code,
        client_exit_code=client_code,
        modules=log.modules[number],
        attestation=attestation,
        metrics={} if log.lost_output else metrics.printed_in(texts, code is not None),
        **streams.fields(b"".join(stdout), b"".join(stderr)),
    )


def measure(job: Job, watch: Watch | None = None, out: Path | None = None) -> Result:
    """A back end's own statistics are kept in `out`, or else in the cache."""
    if job.point.unsupported:
        return _not_run(job, job.point.unsupported)
    if job.programs:
        simulation, log = _simulate_with_log(job, watch)
        span, output = simulation.report["window"], bytes(log.stdout[1] + log.stdout[0])
        codes = [code for _, code in sorted(log.exit_codes.items())] + log.client_exit_codes
        exit_code = next(filter(None, codes), None if explain.not_exited(job, log) else 0)
    else:
        simulation, log = simulate(job, watch=watch), Log()
        span, output = simulation.report["whole"], simulation.console
        exit_code = simulation.report["exit_code"]

    report, frequency = simulation.report, job.point.settings["core.frequency"]
    phases = report["phases"]
    if report["region"]:
        span = report["region"]
        phases = region.phases(span)
        log.counters = region.monitor_counters(report, log.counters)
    status, reason = explain.verdict(job, report, log)
    attested = trust.attestations(job, log.reports, log.quote + log.monitor_key)
    for number, attestation in attested.items():
        if attestation.rejection and status == "ok":
            status, reason = (
                "error",
                f"enclave {number} failed attestation: {attestation.rejection}",
            )
    first = streams.fields(output, log.stderr[1] + log.stderr[0])
    enclaves = [_enclave(job, log, each, attested.get(each["id"])) for each in report["enclaves"]]
    if job.programs:
        printed = metrics.means(each.metrics or {} for each in enclaves)
    else:
        whole = [first["stdout"]] * (len(output) < CONSOLE_LIMIT)
        printed = metrics.printed_in(whole, exit_code is not None)
    unknown = report["region"] and not region.has_monitor_counters(report)
    counters = ({} if unknown else ALWAYS_COUNTED) | log.counters
    counters |= span["counters"] | report["encryption"]
    if report["storage_bits"] is not None:
        counters["mechanism.storage_bits"] = report["storage_bits"]
    counters |= tweaks.counters(job.point.settings)
    whole_files = list((log.files[1] | log.files[0]).items())[: -1 if log.lost_output else None]
    # Unless it is ok, the last end of the round may be missing.
    measured = communication.metrics(report["activities"]) if status == "ok" else {}
    measured |= encryption.metrics(counters) | exits.metrics(counters)
    access_traces = accesses.read_traces(report)
    optimum = accesses.optimal_faults(access_traces, job.point.settings)
    counters |= accesses.counters(optimum, job.point.settings)
    result = Result(
        status=status,
        reason=reason,
        exit_code=exit_code and c_int64(exit_code).value,  # a table holds no unsigned word
        **first,
        cycles=span["cycles"],
        instructions=span["instructions"],
        seconds=span["cycles"] / frequency,
        phases={phase: phases[phase] for phase in PHASES},
        enclaves=enclaves,
        breakdown=span["breakdown"],
        checker=report["checker"],
        counters=dict(sorted(counters.items())),
        metrics=metrics.joined(printed, measured),
        unknown_calls=sorted(log.unknown_calls),
        host_seconds=simulation.host_seconds,
        settings=job.point.settings,
        provenance=_provenance(job),
        owners=span["owners"],
        profile=traces.profile(job, report),
        samples=traces.samples(job, report),
        timeline=traces.timeline(job, report),
        accesses=access_traces,
        optimal_faults=optimum,
        sealed_root=log.sealed_root.hex() or None,
        modules=log.modules[1],
        trusted_bytes=trust.trusted_bytes(job, log.modules[1]),
        files={path: bytes(content) for path, content in whole_files},
        unknown_call_names=[
            _call_names().get(number, str(number)) for number in sorted(log.unknown_calls)
        ],
    )
    keep_statistics(result, out or cache_folder(), simulation.statistics)
    return result
