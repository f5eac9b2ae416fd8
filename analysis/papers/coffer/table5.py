"""COFFER's Table V: the lines of privileged code, counted from the sources that teesim ships."""

from collections import Counter
from fnmatch import fnmatch

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import count_bars, new_figure
from teesim.analysis.tables.points import part
from teesim.analysis.tables.source_lines import lines_of_code
from teesim.build.cache import sources
from teesim.common.sources import ROOT
from teesim.settings.declarations import MODULES


def _core(*names: str) -> list[str]:
    return [f"monitor/core*/{name}.*" for name in names]


NAME = "coffer/table5"
OUR_MODULES = ("comm", "extras")
# A file under firmware/ belongs to the first component that has a pattern for it.
COMPONENTS = {
    "not COFFER's": [
        *(f"runtime/modules/{name}/*" for name in OUR_MODULES),
        *(f"runtime/modules/{name}" for name in ("bounce.h", "*/disk.c", "*/adapter.c")),
        *("runtime/designs/*", "runtime/ports/views.h", "common/designs/*", "*/cipher.zig"),
        *("common/virtualization/*", "common/paging/stage2.*", "common/messages/virtqueue.h"),
        *(f"include/teesim/{name}.h" for name in ("rvas", "servas", "virtio")),
        *(f"{layer}/*/ocalls.*" for layer in ("runtime", "common", "monitor")),
        *_core("segments", "rights", "contiguous", "closed_regions"),
    ],
    **{module: [f"runtime/modules/{module}/*"] for module in MODULES if module not in OUR_MODULES},
    "manager": ["runtime/*"],
    "lpmp": ["monitor/designs/coffer/*", "*/policies/mru.c", *_core("host_view", "mmio")],
    "memory": [
        "monitor/placements/*",
        *_core("pool", "free_chunks", "placement", "transfer", "boundary", "migration"),
    ],
    "channels": _core("channels"),
    "enclaves": ["monitor/core/*"],
    "base": [
        f"monitor/{name}" for name in ("machine/*", "libc/*", "board.c", "images.S", "stacks.h")
    ],
    "common": ["common/*", "include/*"],
}


def component_of(file: str) -> str | None:
    """Only one policy is linked, and the paper's is `mru`."""
    if "/policies/" in file and not file.endswith("/mru.c"):
        return None
    for component, patterns in COMPONENTS.items():
        if any(fnmatch(file, f"firmware/{pattern}") for pattern in patterns):
            return component
    return None


def _counts() -> pd.DataFrame:
    ours: Counter[str | None] = Counter()
    for file in sources("firmware/**/*.[chS]", "firmware/**/*.zig"):
        ours[component_of(file)] += lines_of_code((ROOT / file).read_text(encoding="utf-8"))
    claims = [CLAIMS.get(f"{NAME}/{component}") for component in COMPONENTS]
    counts = {
        "teesim": [ours[component] for component in COMPONENTS],
        "COFFER": [claim.value if claim else None for claim in claims],
    }
    return pd.DataFrame(counts, index=pd.Index(COMPONENTS, name="component"))


def grid(table: pd.DataFrame) -> pd.DataFrame:
    run, counts = part(table, NAME).iloc[0], _counts()
    sizes = [run.get(f"trusted_bytes.{component}") for component in COMPONENTS]
    counts[f"bytes that {run['workload']} loads"] = pd.Series(sizes, counts.index, float)
    return counts.map(lambda count: "" if pd.isna(count) else f"{count:,.0f}").reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "COFFER, Table V: lines of privileged code",
        "Counted, not simulated. Ours leave out blank lines, comments, and Zig's cryptography. "
        "Their base is OpenSBI. The paper lists no network, process or common code.",
    )
    counts = _counts().reset_index().melt("component").dropna()
    count_bars(plot, counts["value"], counts["component"], counts["variable"])
    plot.set_ylabel("lines of code")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    return [
        CLAIMS[f"{NAME}/{component}"].row(f"{lines:,} lines", agrees=False)
        for component, lines in _counts().dropna()["teesim"].items()
    ]
