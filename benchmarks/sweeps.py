"""Measures how sweeps scale: with jobs, and with the number of points."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import print_row

import teesim
from teesim.experiments.overrides import experiment_of
from teesim.experiments.study import Shards, Study
from teesim.runner.batch import Batch
from teesim.runner.planning import plan_study
from teesim.store.database import open_store
from teesim.store.points import runs_of
from teesim.workflows.report import publish
from teesim.workflows.sweep import simulate_study

BUSY = {"set": {"workload": "rv8/qsort"}, "axes": {"seed": "1..48"}}
BRIEF = {"set": {"workload": "micro/hello"}, "axes": {"seed": "1..500"}}


def seconds_for(work: Callable[..., object], *arguments: Any, **named: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - began


def speed_up() -> float:
    """Of the whole sweep, with its figures and report."""
    with tempfile.TemporaryDirectory() as out:
        one, two = (seconds_for(teesim.sweep, BUSY, f"{out}/{n}", jobs=n) for n in (1, 2))
    return one / two


def harness_seconds() -> float:
    """For each point: all that a sweep takes outside the simulator's process."""
    with tempfile.TemporaryDirectory() as out:
        whole = seconds_for(teesim.sweep, BRIEF, out, jobs=1)
        simulating = teesim.load(out)["host_seconds"]
    return float((whole - simulating.sum()) / len(simulating))


def large_study(count: int) -> list[float]:
    """Nothing is simulated: one real result stands in for every run's."""
    axes = {"seed": f"1..{count // 100}", "dtlb.entries": "1..25", "pmp.entries": "8..64:x2"}
    baseline = {"tee": "none", "dtlb.entries": 40, "pmp.entries": 8}
    study = Study([experiment_of(BRIEF | {"axes": axes, "baseline": baseline})])
    planning = seconds_for(plan_study, study, Shards())
    with tempfile.TemporaryDirectory() as scratch:
        out, result = Path(scratch), teesim.run("micro/hello")
        _, study, points = plan_study(study, Shards())
        with open_store(out, create=True) as store:
            store.add_all((key, result) for key in runs_of(points))
        resuming = seconds_for(simulate_study, study, Batch(out))
        return [planning, resuming, seconds_for(teesim.load, out), seconds_for(publish, out)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:  # builds, and loads the libraries
        for experiment in (BUSY, BRIEF):
            teesim.sweep(experiment, out, settings={"seed": 1})
    ratio, each = (
        statistics.median(measure() for _ in range(options.repeats))
        for measure in (speed_up, harness_seconds)
    )
    print(f"2 jobs are {ratio:.2f}× as fast as 1. The harness adds {1000 * each:.1f} ms a point.\n")
    headings = ["Planning", "Resuming", "`teesim.load`", "`teesim report`"]
    print_row("Points", *headings)
    print("|---" * (len(headings) + 1) + "|")
    for count in options.counts:
        print_row(f"{count:,}", *(f"{seconds:.1f} s" for seconds in large_study(count)))


if __name__ == "__main__":
    main()
