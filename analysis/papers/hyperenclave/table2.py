"""HyperEnclave's Table 2: an illegal instruction and a page fault inside an enclave."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import beside_x86


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return beside_x86.cycle_grid(table, "table2")


def draw(table: pd.DataFrame, note: str) -> Figure:
    note = f"{note} Each lasts until the program's handler has returned."
    return beside_x86.cycle_figure(table, "table2", "Table 2: exceptions", note)


def judge(table: pd.DataFrame) -> Rows:
    found = beside_x86.cycles_by_mode(table, "table2").reindex(columns=beside_x86.MODES)
    return [
        row
        for kind, cycles in found.iterrows()
        for row in beside_x86.judge_factor(f"table2/{kind}", cycles["GU"] / cycles["P"])
    ]
