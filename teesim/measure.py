"""Runs a job, and joins what the simulator and the firmware report into a result."""

import functools
import re
from ctypes import c_int64
from pathlib import Path
from typing import Any

from teesim import (
    accesses,
    communication,
    encryption,
    exits,
    explain,
    region,
    spike,
    traces,
    trust,
    tweaks,
)
from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.gem5 import backend as gem5
from teesim.gem5.support import obstacle
from teesim.job import Job
from teesim.linux.saving import panic_in, with_saved_machine
from teesim.linux.support import as_processes
from teesim.records import Log, read_counters, read_log
from teesim.result import Enclave, Result
from teesim.sources import firmware_constant

# Every result has these, so that designs line up in one table.
ALWAYS_COUNTED = dict.fromkeys(("lpmp.faults", "enclaves.completed", "enclaves.peak_live"), 0)
PHASES = ("create", "run", "destroy")
METRIC = re.compile(r"^metric ([a-z][\w.]*) (-?\d{1,30}(?:\.\d+)?)$", re.MULTILINE | re.ASCII)


def _simulate_with_log(
    job: Job, watch: spike.Watch | None, statistics_file: Path
) -> tuple[spike.Simulation, Log]:
    """A run that is cut short never sends its log, which is then taken from RAM."""
    log_base, counters = firmware_constant("LOG_BASE"), spike.counter_table(job)
    log_range = range(log_base, log_base + firmware_constant("LOG_SIZE"))
    if job.gem5:
        simulation = gem5.simulate(job, [log_range, counters], watch, statistics_file)
    else:
        simulation = spike.simulate(with_saved_machine(job, watch), [log_range, counters], watch)
    if not simulation.dumps:
        return simulation, read_log(simulation.console)
    log = read_log(simulation.dumps[0])
    log.counters = read_counters(simulation.dumps[1])
    if job.linux and (panic := panic_in(simulation.console)):
        log.failures.append((0, f"Linux has stopped: {panic}"))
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
    versions |= {"gem5": job.gem5.version} if job.gem5 else {}
    return {"key": job.key, "versions": versions, **job.artefacts}


def _not_run(job: Job, reason: str) -> Result:
    nothing: dict[str, Any] = dict.fromkeys(
        ("cycles", "instructions", "seconds", "host_seconds"), 0
    )
    nothing |= {"stdout": "", "stderr": "", "exit_code": None, "checker": "inactive"}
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


def statistics_path(out: Path, key: str) -> Path:
    return out.resolve() / "gem5" / f"{key}.txt"


def measure(job: Job, watch: spike.Watch | None = None, out: Path | None = None) -> Result:
    """gem5's own statistics are kept in `out`, or else in the cache."""
    if reason := job.why_not_with_linux or (obstacle(job.point) if job.gem5 else None):
        return _not_run(job, reason)
    statistics_file = statistics_path(out or cache_folder(), job.key)
    if job.programs:
        simulation, log = _simulate_with_log(job, watch, statistics_file)
        span, output = simulation.report["window"], bytes(log.stdout[1] + log.stdout[0])
        codes = [code for _, code in sorted(log.exit_codes.items())] + log.client_exit_codes
        exited = log.client_exit_codes if as_processes(job.point.settings) else log.exit_codes
        all_exited = len(exited) == job.point.settings["enclaves"]
        exit_code = next(filter(None, codes), 0 if all_exited else None)
    else:
        simulation, log = spike.simulate(job, watch=watch), Log()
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
    stdout, stderr = (
        each.decode(errors="replace") for each in (output, log.stderr[1] + log.stderr[0])
    )
    enclaves = [
        Enclave(
            cpu_cycles=each["cpu_cycles"],
            completion_seconds=each["completed"] / frequency if "completed" in each else None,
            exit_code=log.exit_codes.get(each["id"]),
            modules=log.modules[each["id"]],
            attestation=attested.get(each["id"]),
        )
        for each in report["enclaves"]
    ]
    for enclave, seconds, code in zip(
        enclaves, log.cpu_seconds, log.client_exit_codes, strict=False
    ):
        enclave.cpu_cycles, enclave.exit_code = round(seconds * frequency), code
    unknown = report["region"] and not region.has_monitor_counters(report)
    counters = ({} if unknown else ALWAYS_COUNTED) | log.counters
    counters |= span["counters"] | report["encryption"]
    if report["storage_bits"] is not None:
        counters["mechanism.storage_bits"] = report["storage_bits"]
    counters |= tweaks.counters(job.point.settings)
    whole_files = list((log.files[1] | log.files[0]).items())[: -1 if log.lost_output else None]
    metrics = {name: float(value) for name, value in METRIC.findall(f"{stdout}\n{stderr}")}
    if status == "ok":  # or else the last end of the region may be missing
        metrics |= communication.metrics(report["activities"])
    metrics |= encryption.metrics(counters) | exits.metrics(counters)
    access_traces = accesses.read_traces(report)
    optimum = accesses.optimal_faults(access_traces, job.point.settings)
    counters |= accesses.counters(optimum, job.point.settings)
    return Result(
        status=status,
        reason=reason,
        exit_code=exit_code and c_int64(exit_code).value,  # a table holds no unsigned word
        stdout=stdout,
        stderr=stderr,
        cycles=span["cycles"],
        instructions=span["instructions"],
        seconds=span["cycles"] / frequency,
        phases={phase: phases[phase] for phase in PHASES},
        enclaves=enclaves,
        breakdown=span["breakdown"],
        checker=report["checker"],
        counters=dict(sorted(counters.items())),
        metrics=metrics,
        unknown_calls=sorted(log.unknown_calls),
        host_seconds=simulation.host_seconds,
        settings=job.point.settings,
        provenance=_provenance(job) | ({"gem5_stats": str(statistics_file)} if job.gem5 else {}),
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
