"""Times teesim beside stock Spike on the same images, and measures its memory and start-up.

The two take turns, so that a busy computer slows both, and the median of the ratios is reported.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from teesim import spike, stock
from teesim.api import job_for
from teesim.job import Job
from teesim.measure import measure
from teesim.records import Log, read_log
from teesim.sources import catalogue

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


def timed(process: subprocess.Popen[bytes]) -> Timed:
    assert process.stdout
    console = process.stdout.read()
    _, _, usage = os.wait4(process.pid, 0)
    return Timed(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, read_log(console))


def side_by_side(job: Job) -> tuple[Timed, Timed]:
    with tempfile.TemporaryDirectory() as scratch:
        command = stock.spike_command(job, Path(scratch))
        theirs = timed(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        spike.prepare(job, Path(scratch))
        ours = timed(spike.start(job, Path(scratch)))
    if ours.log.exit_codes != {1: 0} or ours.log.stdout != theirs.log.stdout:
        sys.exit(f"{job.point.settings['workload']} did not give the same output on both")
    return theirs, ours


def compare(name: str, job: Job, repeats: int) -> tuple[float, Timed, Timed]:
    pairs = [side_by_side(job) for _ in range(repeats)]
    ratio = statistics.median(theirs.seconds / ours.seconds for theirs, ours in pairs)
    millions = measure(job).instructions / 1e6
    speeds = [millions / statistics.median(pair[side].seconds for pair in pairs) for side in (0, 1)]
    print(
        f"| {name} | {millions:,.0f} | {speeds[0]:.0f} | {speeds[1]:.0f} | {ratio:.1f}× |",
        flush=True,
    )
    return ratio, *pairs[0]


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
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    names = [name for name in catalogue("workloads") if name.startswith("rv8/")]
    jobs = {name: job_for({"workload": name, "scale": options.scale}) for name in names}
    print("| Program | Million instructions | Stock Spike, MIPS | teesim, MIPS | Ratio |")
    print("|---|---|---|---|---|")
    programs = [compare(name, job, options.repeats) for name, job in jobs.items()]
    storm, theirs, ours = compare("fault storm", job_for(STORM), options.repeats)

    mean = statistics.geometric_mean(ratio for ratio, _, _ in programs)
    faults = [run.log.counters["lpmp.faults"] for run in (theirs, ours)]
    memory = max(memory_beyond_guest(run) for _, _, run in programs)
    print(f"\nRV8 equivalents, geometric mean: {mean:.2f}× stock Spike (target: 1.0×)")
    print(f"Fault storm: {storm:.1f}× (target: 4×), with {faults[0]:,} and {faults[1]:,} faults")
    print(f"Peak memory beyond the guest's: at most {memory:.0f} MiB (target: 200 MiB)")
    print(f"A warm `teesim run micro/hello`: {warm_start_seconds():.2f} s (target: about 1 s)")


if __name__ == "__main__":
    main()
