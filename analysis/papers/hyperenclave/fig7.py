"""HyperEnclave's Figure 7: what the marshalling buffer adds to an edge call."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import CLAIMS, beside_x86
from teesim.analysis.plots.figures import COLOURS, as_bars, grouped_bars
from teesim.analysis.tables.text import show_overhead

NAME, SWITCH = "hyperenclave/fig7", "hyperenclave.marshalling"
KINDS, DIRECTIONS, SIZES = ["ecall", "ocall"], ["in", "out", "both"], [1, 2, 4, 8, 16]
CALLS = pd.MultiIndex.from_product([KINDS, DIRECTIONS, SIZES], names=["call", "direction", "KiB"])


def _cycles(table: pd.DataFrame) -> pd.DataFrame:
    metrics = [f"{kind}_{direction}_{size << 10}_cycles" for kind, direction, size in CALLS]
    points = beside_x86.with_columns(table, NAME, [SWITCH, *metrics])
    points.index = points[SWITCH].map({True: "with", False: "without"})
    cycles = points[metrics].reindex(["with", "without"]).T.set_axis(CALLS).astype(float)
    return cycles.assign(added=cycles["with"] / cycles["without"] - 1).rename_axis(columns=None)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    cycles = _cycles(table)
    shown = cycles.map("{:,.0f}".format).assign(added=cycles["added"].map(show_overhead))
    return shown.reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, (*plots, beside) = beside_x86.panels(
        "Figure 7: the marshalling buffer, in a GU enclave",
        f"{note} Solid lines are with the buffer, and dashed ones without. No data is cached.",
        ["ECALL", "OCALL", "added to an ECALL of 16 KiB"],
    )
    cycles = _cycles(table)
    for plot, kind in zip(plots, KINDS, strict=True):
        for direction, colour in zip(DIRECTIONS, COLOURS, strict=False):
            lines = cycles.xs(kind).xs(direction)
            plot.plot(lines["with"], color=colour, marker="o", label=direction)
            plot.plot(lines["without"], color=colour, linestyle="--")
        plot.set(xlabel="KiB", ylabel="cycles", ylim=(0, None))
        plot.legend(frameon=False, fontsize=8)
    added = {
        "RISC-V": cycles["added"].xs("ecall").xs(SIZES[-1], level="KiB"),
        "x86": {each: CLAIMS[f"{NAME}/ecall-{each}"].value for each in DIRECTIONS},
    }
    grouped_bars(beside, as_bars(100 * pd.DataFrame(added, index=DIRECTIONS)))
    beside.set_ylabel("%")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    added = _cycles(table)["added"].xs(SIZES[-1], level="KiB")
    found = {f"ecall-{each}": added["ecall", each] for each in DIRECTIONS}
    found["ocall"] = added["ocall"].max()
    claims = {name: CLAIMS[f"{NAME}/{name}"] for name in found if pd.notna(found[name])}
    return [claim.judged(found[name], show_overhead(found[name])) for name, claim in claims.items()]
