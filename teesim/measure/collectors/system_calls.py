"""The system calls that the runtime did not know."""

import functools
import re
from pathlib import Path

from teesim.build import tools
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun


@functools.cache
def _call_names() -> dict[int, str]:
    """Linux's, from the header that the compiler ships."""
    header = Path(tools.zig()).parent / "lib/libc/include/riscv-linux-any/asm/unistd_64.h"
    return {
        int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)", header.read_text())
    }


def collect(run: FinishedRun) -> Collected:
    numbers = sorted(run.log.unknown_calls)
    names = [_call_names().get(number, str(number)) for number in numbers]
    return Collected({"unknown_calls": numbers, "unknown_call_names": names})
