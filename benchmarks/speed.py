"""Times teesim beside stock Spike, or beside itself, and prints the performance page's tables.

The two take turns, so that a busy computer slows both, and with --repeats the median ratio counts.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import MIB, STORM, Reported, Settings, on_stock_spike, on_teesim, print_row

from teesim.common.sources import ROOT, catalogue
from teesim.settings.declarations import SETTINGS
from teesim.workflows.run import job_for

# From Debian. The engine has not been profiled on them.
UNSEEN = {path.stem: path for path in sorted(Path(__file__).parent.glob("programs/*.toml"))}
SORT: Settings = {"workload": "rv8/qsort"}
SERVER: Settings = {"workload": "redis/benchmark", "param.operations": 1000}
REAL: list[Settings] = [
    {"workload": "sqlite/fillrandom", "param.records": 3000},
    {"workload": "zstd"},
    {"workload": "darknet"},
    SERVER,
]
LEANING: dict[str, Settings] = {
    "Pointer chasing": {"workload": "micro/chase"},
    "stress-ng's vm-write64": {"workload": "stress-ng/vm-write64"},
}
HEAVY_OUTPUT: Settings = {"workload": Path(__file__).parent / "output.toml"}
FEATURES: dict[str, Settings] = {
    "`trace.profile`": {"trace.profile": True},
    "`trace.timeline`": {"trace.timeline": True},
    "`trace.interval=100us`": {"trace.interval": "100us"},
    "`trace.accesses`": {"trace.accesses": True},
    "An LRU plug-in for `l1d`": {
        "l1d.replacement": str(ROOT / "teesim/workflows/templates/replacement.cc")
    },
}

Row = tuple[str, str]


def run(*layers: Settings) -> Reported:
    done = on_teesim(job_for(*layers))
    if done.report.ending != "exit" or done.log.failures:
        sys.exit(f"{layers} failed")
    return done


def against_spike(settings: Settings, platforms: list[str]) -> list[float]:
    """By instructions a second, since each platform's firmware does slightly different work."""
    theirs = on_stock_spike(job_for(settings))
    runs = [run(settings, {"platform": platform}) for platform in platforms]
    if set(theirs.log.exit_codes.values()) != {0} or runs[0].log.stdout != theirs.log.stdout:
        sys.exit(f"{settings} did not give the same output on both")
    their_rate = runs[0].report.whole.instructions / theirs.seconds
    return [each.rate / their_rate for each in runs]


def print_unseen(platforms: list[str], repeats: int) -> None:
    columns = []
    for path in UNSEEN.values():
        rounds = [against_spike({"workload": path}, platforms) for _ in range(repeats)]
        columns.append([statistics.median(each) for each in zip(*rounds, strict=True)])
    print_row("Platform", *UNSEEN, "Mean")
    print("|---" * (len(UNSEEN) + 2) + "|")
    for platform, *ratios in zip(platforms, *columns, strict=True):
        mean = f"**{statistics.geometric_mean(ratios):.2f}×**"
        print_row(f"`{platform}`", *(f"{ratio:.2f}" for ratio in ratios), mean)


def spikes_rate_on_a_sort() -> float:
    return run(SORT).report.whole.instructions / on_stock_spike(job_for(SORT)).seconds


def spread(ratios: dict[str, float]) -> str:
    worst = min(ratios, key=ratios.__getitem__)
    return f"{ratios[worst]:.2f}× ({worst}) to {max(ratios.values()):.2f}×"


def real_programs(platforms: list[str]) -> Iterator[Row]:
    """One run each."""
    for platform in platforms:
        sort, on = spikes_rate_on_a_sort(), {"platform": platform}
        ratios = {each["workload"]: run(each, on).rate / sort for each in REAL}
        yield f"Four real programs on `{platform}`", spread(ratios)
    sort = spikes_rate_on_a_sort()
    designs = catalogue("configs/tees")
    yield (
        "Redis under each design",
        spread({design: run(SERVER, {"tee": design}).rate / sort for design in designs}),
    )
    for name, settings in LEANING.items():
        yield name, f"{run(settings).rate / sort:.2f}×"
    linux = {"host": "linux", "tee": "none"}
    yield "Redis as a process of Linux", f"{run(SERVER, linux).rate / sort:.2f}×"
    job = job_for(linux, {"workload": "micro/hello"})
    assert job.host
    boot = on_teesim(job.host.from_cold(job))
    yield "Linux's boot", f"{boot.rate / sort:.2f}×, or {boot.seconds:.1f} s"


def other_measures(repeats: int) -> Iterator[Row]:
    def median(measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(repeats))

    def relative(base: Settings, changes: Settings) -> str:
        return f"{median(lambda: run(base, changes).rate / run(base).rate):.2f}"

    default = [SETTINGS["platform"].default]
    for name, settings in {"A storm of PMP faults": STORM, "Heavy output": HEAVY_OUTPUT}.items():
        ratios = [against_spike(settings, default)[0] for _ in range(repeats)]
        yield name, f"{statistics.median(ratios):.1f}×"
    sort = SORT | {"args": "1000000"}
    for engine in ("counter-tree", "tec-tree"):
        on = sort | {"platform": "cva6", "tee": "none"}
        yield f"`{engine}` on `cva6`", relative(on, {"mee.engine": engine})
    many = {"harts": 16, "enclaves": 16}
    yield "16 harts", relative(sort, many)
    for name, changes in FEATURES.items():
        yield name, relative(sort, changes)


def memory_beyond_the_guests() -> str:
    """Every chunk is touched, because it is scrubbed."""
    large = run({"workload": UNSEEN["python"], "harts": 4, "enclaves": 4})
    return f"{large.peak_bytes / MIB - 2 * large.log.counters['memory.chunks']:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--platform", action="append", help="repeatable; by default, all")
    options = parser.parse_args()
    chosen = options.platform or catalogue("configs/platforms")
    platforms = list(dict.fromkeys([SETTINGS["platform"].default, *chosen]))

    memory = memory_beyond_the_guests()  # first, since a child's peak starts at its parent's
    print_unseen(platforms, options.repeats)
    print("\n| Measure | Result |\n|---|---|")
    in_order = [
        each
        for each in platforms
        if not job_for(SORT, {"platform": each}).point.settings["core.window"]
    ]
    for rows in (real_programs(in_order), other_measures(options.repeats)):
        for row in rows:
            print_row(*row)
    print_row("Memory beyond the guest's", memory)


if __name__ == "__main__":
    main()
