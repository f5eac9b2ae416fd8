"""Dep-TEE's Table 4. An FPGA's resources cannot be simulated, so this gives SPMP's state."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.plots.figures import COLOURS, new_figure
from teesim.analysis.tables.points import part

NAME = "dep-tee/table4"
ENTRIES, BITS = "spmp.entries", "mechanism.storage_bits"
PAPERS_ENTRIES = 16


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return part(table, NAME).reindex(columns=[ENTRIES, BITS]).dropna().astype(int)


def draw(table: pd.DataFrame, note: str) -> Figure:
    bits = grid(table)
    figure, plot = new_figure(
        "Dep-TEE, Table 4: the state that SPMP adds to a hart",
        f"{note} It counts the CSRs' bits, and no logic, pipeline register or copy of them.",
    )
    plot.bar_label(plot.bar(bits[ENTRIES].astype(str), bits[BITS], color=COLOURS[0]))
    plot.set(xlabel=ENTRIES, ylabel="bits")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    bits = grid(table)
    return [
        CLAIMS[f"{NAME}/{name}"].row(f"{count:,} bits of state", agrees=False)
        for count in bits[BITS][bits[ENTRIES] == PAPERS_ENTRIES]
        for name in ("luts", "flip-flops")
    ]
