"""CVA6 as LiteX packages it: the core alone, with its write-through data cache."""

from pathlib import Path

from teesim.backends.rtl.core import Core
from teesim.common.sources import ROOT

# The package lacks the first. The second is for other simulators than Verilator.
_LEFT_OUT = ("fpu_div_sqrt_mvp", "instr_tracer")


def _sources(folder: Path) -> list[str | Path]:
    lines = (folder / "core/Flist.cv64a6_imafdc_sv39").read_text().splitlines()
    listed = [
        line.strip().replace("${CVA6_REPO_DIR}", str(folder))
        for line in lines
        if line.startswith(("+", "$")) and not any(part in line for part in _LEFT_OUT)
    ]
    own = ROOT / "sim/rtl/cores/cva6"
    # Verilator 5.006 writes past a constant as wide as the core's configuration unless it expands it.
    options = ["-Wno-BLKANDNBLK", "--unroll-count", "256", "--expand-limit", "256"]
    return [*options, own / "split.vlt", *listed, *sorted(own.glob("*.sv"))]


CORE = Core(
    "pythondata-cpu-cva6",
    "4.2.0.post435",
    _sources,
    (
        "l1i.misses",
        "l1d.misses",
        "itlb.misses",
        "dtlb.misses",
        "walker.walks",
        "branch.mispredictions",
    ),
)
