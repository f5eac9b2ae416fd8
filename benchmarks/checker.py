"""Times the same runs with the isolation checker on and off.

The two share one core at the same time, so that a busy computer slows both alike. The median ratio
of their CPU times counts.
"""

import argparse
import os
import statistics
import sys
from typing import Any

from timing import STORM, print_row, side_by_side

from teesim.workflows.run import job_for

SCATTERED = {"workload": "micro/random", "memory.fragmentation": 1}
SWITCHING = {"workload": "rv8/sha512", "args": "15000", "enclaves": 4, "harts": 2}
# Each but the first leans on one thing that the checker does.
RUNS: dict[str, dict[str, Any]] = {
    "`rv8/qsort`": {"workload": "rv8/qsort", "args": "150000"},
    "TLB misses": SCATTERED | {"args": "32 500000", "runtime.pages": "4KiB", "pmp.entries": 64},
    "Fault storm": STORM | {"args": "48 60000"},
    "Switches every 10 µs": SWITCHING | {"scheduler.tick": "10us", "scheduler.slice": 1},
    "64 short enclaves": {"workload": "micro/hello", "enclaves": 64},
    "`engine=reference`": {"workload": "rv8/qsort", "args": "8000", "engine": "reference"},
}


def cost(settings: dict[str, Any], repeats: int) -> list[float]:
    common = settings | {"runtime.verify": False}
    jobs = {switch: job_for(common | {"checker": switch}) for switch in (True, False)}
    costs = []
    for on, off in side_by_side(jobs[True], jobs[False], repeats):
        if on.report.checker != "active" or on.report.whole != off.report.whole:
            sys.exit(f"{settings} did not run alike with the checker on and off")
        costs.append(on.seconds / off.seconds - 1)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    repeats = max(parser.parse_args().repeats, 2)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_row("Run", "Median cost (target: at most 5%)", "Quartiles")
    print("|---|---|---|")
    for name, settings in RUNS.items():
        low, median, high = statistics.quantiles(cost(settings, repeats))
        print_row(name, f"{median:+.1%}", f"{low:+.1%} to {high:+.1%}")


if __name__ == "__main__":
    main()
