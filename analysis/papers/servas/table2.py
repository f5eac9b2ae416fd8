"""SERVAS's Table 2: the cycles of each way from one party to another."""

import math

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim
from teesim.analysis.claims.judging import Rows
from teesim.analysis.claims.linux_baseline import judged_host, naming
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import count_bars, new_figure
from teesim.analysis.tables.points import part

NAME = "servas/table2"
ENGINE, JUDGED = "mee.engine", "tec-tree"
OF_THE_KERNEL = ("getpid", "process-switch")
OF_THE_MONITOR = ("null", "enter", "exit")
COLUMNS = {
    "getpid": "system_call_cycles",
    "null": "null_call_cycles",
    "enter": "enter_cycles",
    "exit": "exit_cycles",
    "create": "servas.create_cycles",
    "process-switch": "process_switch_cycles",
}


def _cycles(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each call, and a column for each engine."""
    points = part(table, NAME).set_index(ENGINE).reindex(columns=list(COLUMNS.values()))
    kernels = [COLUMNS[call] for call in OF_THE_KERNEL]
    points[kernels] = judged_host(table, NAME)[1].set_index(ENGINE).reindex(columns=kernels)
    points = points.dropna()
    return points.set_axis(list(COLUMNS), axis="columns").T.rename_axis("call")


def _with_published(table: pd.DataFrame) -> pd.DataFrame:
    return _cycles(table).assign(published=[CLAIMS[f"{NAME}/{call}"].value for call in COLUMNS])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return _with_published(table).map("{:,.0f}".format).reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "SERVAS, Table 2: median cycles, with each encryption engine and as published",
        f"{note} The system call and the process switch are with: {judged_host(table, NAME)[0]}. "
        "Creation is measured once.",
    )
    bars = _with_published(table).melt(ignore_index=False, var_name="series").reset_index()
    count_bars(plot, bars["value"], bars["call"], bars["series"])
    plot.set_ylabel("cycles")
    return figure


def _through_opensbi(table: pd.DataFrame, claim: Claim, beyond_trap: float) -> str:
    """The cause, if the claim holds with OpenSBI's trap in place of our null call's."""
    name = f"{NAME}.opensbi.linux"
    points = part(table, name).reindex(columns=["linux.intercept", COLUMNS["getpid"]])
    getpid = points.set_index("linux.intercept")[COLUMNS["getpid"]].to_dict()
    trap = getpid.get(True, math.nan) - getpid.get(False, math.nan)
    if not claim.holds(trap + beyond_trap):
        return ""
    return (
        f"our lean trap path: OpenSBI's takes {trap:,.0f} cycles in {name}, "
        f"which would make this {trap + beyond_trap:,.0f}"
    )


def judge(table: pd.DataFrame) -> Rows:
    if (cycles := _cycles(table).get(JUDGED)) is None:
        return []
    shown = {call: (count, f"{count:,.0f} cycles") for call, count in cycles.items()}
    ratio = (cycles["enter"] + cycles["exit"]) / cycles["getpid"]
    shown["round-trip"] = (ratio, f"{ratio:.1f}×")
    claims = {name: CLAIMS[f"{NAME}/{name}"] for name in shown}
    host, rows = judged_host(table, NAME)[0], []
    for name, (value, text) in shown.items():
        cause = _through_opensbi(table, claims[name], value - cycles["null"])
        row = [claims[name].judged(value, text, cause if name in OF_THE_MONITOR else "")]
        rows += naming(host, row) if name in (*OF_THE_KERNEL, "round-trip") else row
    return rows
