"""Measures what each enclave costs the host and the monitor, as more are alive at once.

Each count takes turns with the first, so that a busy computer slows both, and the median ratio
counts. The time of a run with one enclave, which is mostly start-up, is taken off both.
"""

import argparse
import statistics
import sys

from timing import MIB, Reported, on_teesim, print_row

from teesim.workflows.run import job_for


def run(count: int, settings: dict[str, str]) -> Reported:
    job = job_for(settings, {"enclaves": count})
    timed = on_teesim(job)
    codes, alive = timed.log.exit_codes, timed.log.counters["enclaves.peak_live"]
    if alive != count or list(codes.values()) != [0] * count:
        sys.exit(f"{count} enclaves were not all alive at once, or did not all succeed")
    return timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[32, 128, 512, 2048])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    if min(options.counts) < 2:
        parser.error("each count must be 2 or more")
    settings = {"workload": "rv8/sha512", "args": "600", "harts": "4", "memory.pool": "16GiB"}
    settings |= {"limit.instructions": "0"} | dict(pair.split("=", 1) for pair in options.set)
    alone, first = run(1, settings).seconds, options.counts[0]

    def seconds_each(count: int, timed: Reported) -> float:
        return (timed.seconds - alone) / (count - 1)

    headings = ["Host time each", f"Against {first}", "Monitor cycles each", "Peak host memory"]
    print_row("Enclaves", *headings)
    print("|---" * (len(headings) + 1) + "|")
    for count in options.counts:
        pairs = [(run(first, settings), run(count, settings)) for _ in range(options.repeats)]
        times = [(seconds_each(first, few), seconds_each(count, many)) for few, many in pairs]
        timed = pairs[0][1]
        print_row(
            f"{count:,}",
            f"{1000 * statistics.median(many for _, many in times):.0f} ms",
            f"{statistics.median(many / few for few, many in times):.2f}×",
            f"{timed.report.window.owners['monitor'] / count:,.0f}",
            f"{timed.peak_bytes / MIB:,.0f} MiB",
        )


if __name__ == "__main__":
    main()
