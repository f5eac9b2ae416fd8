"""What the benchmarks share: running a job, and timing it."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.backends.spike import stock
from teesim.jobs.job import Job
from teesim.jobs.records import Log, read_log
from teesim.jobs.report import Report
from teesim.jobs.simulation import prepare, start

Settings = dict[str, Any]

MIB = 1 << 20
# A full flush makes the TLB no help, so both simulators take the same faults.
STORM: Settings = {
    "workload": "micro/random",
    "args": "48 300000",
    "memory.fragmentation": 1,
    "lpmp.addressing": "tor",
    "lpmp.flush": "all",
}


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_bytes: int
    log: Log


@dataclass(frozen=True)
class Reported(Timed):
    """On teesim."""

    report: Report

    @property
    def rate(self) -> float:
        """In instructions a second."""
        return self.report.whole.instructions / self.seconds


def timed(process: subprocess.Popen[bytes]) -> Timed:
    assert process.stdout
    console = process.stdout.read()
    _, _, usage = os.wait4(process.pid, 0)
    return Timed(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, read_log(console))


def on_stock_spike(job: Job) -> Timed:
    with tempfile.TemporaryDirectory() as scratch:
        command = stock.spike_command(job, Path(scratch))
        return timed(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))


def on_teesim(job: Job) -> Reported:
    with tempfile.TemporaryDirectory() as scratch:
        if job.host and (machine := job.host.saved_machine(None)):
            Path(scratch, "restored").symlink_to(machine.path)
        prepare(job, Path(scratch))
        run = timed(start(job, Path(scratch)))
        report = Report.model_validate_json(Path(scratch, "report.json").read_bytes())
        return Reported(**vars(run), report=report)


def side_by_side(first: Job, second: Job, repeats: int) -> list[tuple[Reported, Reported]]:
    """Runs both at once. They take turns to start first."""
    pairs = []
    with ThreadPoolExecutor(2) as pool:
        for repeat in range(repeats):
            step = -1 if repeat % 2 else 1
            one, other = list(pool.map(on_teesim, [first, second][::step]))[::step]
            pairs.append((one, other))
    return pairs


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
