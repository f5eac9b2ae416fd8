"""Times the same programs with each memory encryption engine and with none.

Each pair shares one core at the same time, so that a busy computer slows both alike. A figure is
the median ratio of their speeds, in instructions for each second of CPU time.
"""

import argparse
import os
import statistics
import sys
from pathlib import Path

from timing import print_row, side_by_side

from teesim.jobs.job import Job
from teesim.settings.encryption import ENGINES
from teesim.workflows.run import job_for

# The last does little but reach DRAM, as does any store on cva6.
PROGRAMS = {
    "rv8/sha512": "30000",
    "rv8/aes": "1024",
    "rv8/dhrystone": "400000",
    "rv8/qsort": "1000000",
    "micro/random": "16 600000",
}


def ratio(job: Job, baseline: Job, repeats: int) -> float:
    pairs = side_by_side(job, baseline, repeats)
    if any(run.log.exit_codes != {1: 0} for run in pairs[0]):
        sys.exit(f"{job.point.settings['workload']} failed")
    return statistics.median(run.rate / base.rate for run, base in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--platform", action="append", help="repeatable")
    options = parser.parse_args()

    def job(platform: str, name: str, engine: str) -> Job:
        common = {"tee": "none", "platform": platform, "mee.engine": engine}
        return job_for(common, {"workload": name, "args": PROGRAMS[name]})

    jobs = {
        (platform, engine): [job(platform, name, engine) for name in PROGRAMS]
        for platform in options.platform or ["unmatched", "nanhu", "cva6"]
        for engine in ["none", *ENGINES]
    }
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_row("Platform", "Engine", *(Path(name).name for name in PROGRAMS), "Mean")
    print("|---" * (len(PROGRAMS) + 3) + "|")
    for (platform, engine), row in jobs.items():
        if engine == "none":
            continue
        bases = jobs[platform, "none"]
        ratios = [ratio(*pair, max(options.repeats, 1)) for pair in zip(row, bases, strict=True)]
        mean = f"**{statistics.geometric_mean(ratios):.2f}**"
        cells = [*(f"{each:.2f}" for each in ratios), mean]
        print_row(f"`{platform}`", f"`{engine}`", *cells)


if __name__ == "__main__":
    main()
