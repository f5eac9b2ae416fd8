"""Sets our cores' cycles against gem5's, on windows of programs that neither was fitted to."""

import argparse
import statistics

from speed import UNSEEN
from timing import print_row

import teesim


def errors_of(program: str, platform: str, options: argparse.Namespace) -> list[float]:
    """Verifying would take most of the windows, and gem5's divider has only one latency."""
    settings = {"platform": platform, "runtime.verify": False, "core.divide_bits": 64, "seed": 2}
    found = teesim.confirm(
        UNSEEN[program], settings, backend="gem5", windows=options.windows, jobs=options.jobs
    )
    return [1 / window.ratio - 1 for window in found.windows if window.ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", nargs="+", default=["boom", "nanhu", "unmatched"])
    parser.add_argument("--windows", type=int, default=4, help="of each program")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    print_row("Platform", *UNSEEN, "Windows", "Mean size of an error", "Largest")
    print("|---" * (len(UNSEEN) + 4) + "|")
    for platform in options.platform:
        programs = [errors_of(program, platform, options) for program in UNSEEN]
        every = [error for errors in programs for error in errors]
        print_row(
            f"`{platform}`",
            *(f"{statistics.mean(errors):+.0%}" for errors in programs),
            len(every),
            f"**{statistics.mean(map(abs, every)):.1%}**",
            f"{max(every, key=abs):+.0%}",
        )


if __name__ == "__main__":
    main()
