"""Times the command line beside an earlier commit's. The two take turns."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import print_row

from teesim.common.sources import ROOT

HELLO = ["-m", "teesim", "run", "micro/hello"]
# Each with its arguments to Python, and how many times it is timed.
WARM = {
    "`teesim --help`": (["-m", "teesim", "--help"], 11),
    "A warm `teesim run micro/hello`": (HELLO, 11),
    "The same from Python": (["-c", "import teesim; teesim.run('micro/hello')"], 11),
    "A warm `teesim audit --tee coffer`": (["-m", "teesim", "audit", "--tee", "coffer"], 3),
}
COLD = {
    "The first `teesim run micro/hello`": HELLO,
    "The quickstart": ["-m", "teesim", "reproduce", "coffer/fig8", "--no-packages"],
}


def seconds(checkout: Path, words: list[str], **environment: str) -> tuple[float, float]:
    """By the clock, and of CPU."""
    given = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""} | environment
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *words]
        subprocess.run(command, cwd=folder, env=given, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(after[:2]) - sum(before[:2])


def print_pair(name: str, now: float, then: float) -> None:
    print_row(name, f"{now:.3g} s", f"{then:.3g} s", f"{now / then:.2f}")


def cold(checkout: Path, words: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return seconds(checkout, words, TEESIM_CACHE=cache)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="8fb7200", help="the earlier commit")
    parser.add_argument("--quickstart", action="store_true", help="it takes some minutes")
    options = parser.parse_args()
    archive = subprocess.run(["git", "archive", options.against], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"git has no {options.against} here; name another commit with --against")

    print("| Command | Now | Then | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as earlier:
        subprocess.run(["tar", "-x", "-C", earlier], input=archive.stdout, check=True)
        checkouts = ROOT, Path(earlier)
        for name, (words, count) in WARM.items():
            _, *warm = ([seconds(each, words)[0] for each in checkouts] for _ in range(count + 1))
            print_pair(name, *map(statistics.median, zip(*warm, strict=True)))
        for name, words in COLD.items() if options.quickstart else ():
            print_pair(f"{name}: CPU time, from cold", *(cold(each, words) for each in checkouts))


if __name__ == "__main__":
    main()
