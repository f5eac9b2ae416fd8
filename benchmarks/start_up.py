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

QUICKSTART = ["reproduce", "coffer/fig8", "--no-packages"]


def seconds(checkout: Path, words: list[str], **environment: str) -> tuple[float, float]:
    """By the clock, and of CPU."""
    given = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""} | environment
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "teesim", *words]
        subprocess.run(command, cwd=folder, env=given, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, sum(after[:2]) - sum(before[:2])


def print_pair(name: str, now: float, then: float) -> None:
    print_row(name, f"{now:.3g} s", f"{then:.3g} s", f"{now / then:.2f}")


def cold(checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return seconds(checkout, QUICKSTART, TEESIM_CACHE=cache)[1]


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
        for words in (["--help"], ["run", "micro/hello"]):
            _, *warm = ([seconds(each, words)[0] for each in checkouts] for _ in range(12))
            print_pair(f"`{' '.join(words)}`", *map(statistics.median, zip(*warm, strict=True)))
        if options.quickstart:
            print_pair("The quickstart's CPU time, from cold", *map(cold, checkouts))


if __name__ == "__main__":
    main()
