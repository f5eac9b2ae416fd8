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
    # Unless it expands them, Verilator 5.006 writes past constants as wide as `ArianeCfg`.
    options = ["-Wno-BLKANDNBLK", "--unroll-count", "256", "--expand-limit", "256"]
    return [*options, own / "split.vlt", *listed, *sorted(own.glob("*.sv"))]


CORE = Core(
    "pythondata-cpu-cva6",
    "4.2.0.post435",
    _sources,
    refusals=(
        "CVA6's package lacks the divider for floating-point divides and square roots",
        "nothing lies at the address of a load or a store, and CVA6 raises no fault for that",
        "PMP denies a fetch under paging, and CVA6 raises no fault for that",
        "an sc.w to the upper half of a doubleword failed, and CVA6 reports that as a success",
    ),
)
