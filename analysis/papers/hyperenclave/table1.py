"""HyperEnclave's Table 1: entering and leaving an enclave, and empty edge calls."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import beside_x86


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return beside_x86.cycle_grid(table, "table1")


def draw(table: pd.DataFrame, note: str) -> Figure:
    note = f"{note} Their edge calls go through Intel's SDK, and ours through teesim/sdk.h."
    return beside_x86.cycle_figure(table, "table1", "Table 1: switches and edge calls", note)


def judge(table: pd.DataFrame) -> Rows:
    rows = []
    for call, cycles in (
        beside_x86.cycles_by_mode(table, "table1").reindex(columns=beside_x86.MODES).iterrows()
    ):
        rows += beside_x86.judge_ranking(f"table1/{call}-order", cycles.to_dict(), ",.0f")
        for mode in ("GU", "P"):
            rows += beside_x86.judge_factor(
                f"table1/{call}-{mode.lower()}", cycles[mode] / cycles["HU"]
            )
    return rows
