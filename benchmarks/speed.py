"""Times teesim beside stock Spike on the same images, and measures its memory and start-up.

The two take turns, so that a busy computer slows both, and with --repeats the median ratio counts.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from teesim.backends.spike import stock
from teesim.common.sources import catalogue
from teesim.jobs.job import Job
from teesim.jobs.records import Log, read_log
from teesim.jobs.report import Report
from teesim.jobs.simulation import prepare, start
from teesim.workflows.run import job_for

MIB = 1 << 20
# A full flush makes the TLB no help, so both simulators take the same faults.
STORM = {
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


@dataclass(frozen=True)
class Comparison:
    ratio: float
    theirs: Timed
    ours: Timed


def compare(job: Job, repeats: int) -> Comparison:
    pairs = [(on_stock_spike(job), on_teesim(job)) for _ in range(repeats)]
    theirs, ours = pairs[0]
    if ours.log.exit_codes != {1: 0} or ours.log.stdout != theirs.log.stdout:
        sys.exit(f"{job.point.settings['workload']} did not give the same output on both")
    ratio = statistics.median(theirs.seconds / ours.seconds for theirs, ours in pairs)
    return Comparison(ratio, theirs, ours)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def memory_beyond_guest(run: Timed) -> float:
    """Under coffer every chunk is touched, because it is scrubbed.

    This is an upper bound: Linux starts a child's peak at the size of its parent.
    """
    return (run.peak_bytes - run.log.counters["memory.chunks"] * 2 * MIB) / MIB


def warm_start_seconds() -> float:
    def once() -> float:
        began = time.perf_counter()
        command = [sys.executable, "-m", "teesim", "run", "micro/hello"]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    return statistics.median([once() for _ in range(6)][1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", choices=["quick", "paper"], default="quick")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--platform", action="append", help="repeatable; by default, all")
    options = parser.parse_args()

    names = [name for name in catalogue("workloads") if name.startswith("rv8/")]
    print_row("Platform", *(name.removeprefix("rv8/") for name in names), "Mean", "Target")
    print("|---" * (len(names) + 3) + "|")
    memory = 0.0
    for platform in options.platform or catalogue("configs/platforms"):
        common = {"platform": platform, "scale": options.scale}
        jobs = [job_for(common, {"workload": name}) for name in names]
        programs = [compare(job, options.repeats) for job in jobs]
        ratios = [each.ratio for each in programs]
        target = "0.3×" if jobs[0].point.settings["core.window"] else "1.0×"
        mean = f"**{statistics.geometric_mean(ratios):.2f}×**"
        print_row(f"`{platform}`", *(f"{ratio:.2f}" for ratio in ratios), mean, target)
        memory = max(memory, *(memory_beyond_guest(each.ours) for each in programs))

    storm = compare(job_for(STORM), options.repeats)
    faults = [run.log.counters["lpmp.faults"] for run in (storm.theirs, storm.ours)]
    print(f"\nFault storm: {storm.ratio:.1f}× (target: 4×); {faults[0]:,} and {faults[1]:,} faults")
    print(f"Peak memory beyond the guest's: at most {memory:.0f} MiB (target: 200 MiB)")
    print(f"A warm `teesim run micro/hello`: {warm_start_seconds():.2f} s (target: about 1 s)")


if __name__ == "__main__":
    main()
