"""What the back end has to know of a core. Its preset has the values that its RTL fixes."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CORES = sorted(path.stem for path in Path(__file__).parent.glob("cores/[!_]*.py"))
# The counters of `Events` in sim/rtl/signals.h.
EVENTS = (
    "l1i.misses",
    "l1d.misses",
    "itlb.misses",
    "dtlb.misses",
    "walker.walks",
    "branch.mispredictions",
)


@dataclass(frozen=True)
class Core:
    package: str  # the distribution that holds its RTL
    version: str
    # Verilator's words, given the package's folder of RTL: files in order, -I, -D and the like.
    # The wrapper, sim/rtl/cores/NAME.sv, comes after them.
    sources: Callable[[Path], list[str | Path]]
    counters: tuple[str, ...] = EVENTS  # those that its wrapper drives
    # The cycles for each tick of a CLINT that is part of the RTL. With 0, it uses the bench's.
    timer_period: int = 0
    # Why its wrapper may end a run as unsupported: see `refusal` in sim/rtl/signals.h.
    refusals: tuple[str, ...] = ()


def core_named(name: str) -> Core:
    found: Core = importlib.import_module(f"teesim.backends.rtl.cores.{name}").CORE
    return found
