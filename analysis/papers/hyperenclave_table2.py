"""HyperEnclave's Table 2: an illegal instruction and a page fault inside an enclave."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import port
from teesim.analysis.judging import Rows


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return port.cycle_grid(table, "table2")


def draw(table: pd.DataFrame, note: str) -> Figure:
    note = f"{note} Each lasts until the program's handler has returned."
    return port.cycle_figure(table, "table2", "Table 2: exceptions", note)


def judge(table: pd.DataFrame) -> Rows:
    found = port.cycles_by_mode(table, "table2").reindex(columns=port.MODES)
    return [
        row
        for kind, cycles in found.iterrows()
        for row in port.judge_factor(f"table2/{kind}", cycles["GU"] / cycles["P"])
    ]
