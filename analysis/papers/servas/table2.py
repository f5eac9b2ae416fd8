"""SERVAS's Table 2: the cycles of each way from one party to another."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.claims.linux_baseline import LINUX, by_host, judged_host, naming
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import count_bars, new_figure

NAME = "servas/table2"
ENGINE, JUDGED = "mee.engine", "tec-tree"
ONE_CREATION = "servas.create_cycles"  # the monitor's count, where the program makes no enclave
COLUMNS = {
    "getpid": "system_call_cycles",
    "null": "null_call_cycles",
    "enter": "enter_cycles",
    "exit": "exit_cycles",
    "create": "create_cycles",
    "process-switch": "process_switch_cycles",
}


def _cycles(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each call, and a column for each engine."""
    wide = points.set_index(ENGINE).reindex(columns=[*COLUMNS.values(), ONE_CREATION])
    wide[COLUMNS["create"]] = wide[COLUMNS["create"]].fillna(wide.pop(ONE_CREATION))
    return wide.dropna().set_axis(list(COLUMNS), axis="columns").T.rename_axis("call")


def _with_published(table: pd.DataFrame) -> pd.DataFrame:
    hosts = by_host(table, NAME).items()
    wide = pd.concat([_cycles(each).add_suffix(f", {host}") for host, each in hosts], axis=1)
    return wide.assign(published=[CLAIMS[f"{NAME}/{call}"].value for call in COLUMNS])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return _with_published(table).map("{:,.0f}".format).reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "SERVAS, Table 2: median cycles, with each encryption engine and as published",
        f"{note} Under Linux the enclave is minimal. On the built-in host it holds a library OS, "
        "and is created once.",
    )
    bars = _with_published(table).melt(ignore_index=False, var_name="series").reset_index()
    count_bars(plot, bars["value"], bars["call"], bars["series"])
    plot.set_ylabel("cycles")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    host, points = judged_host(table, NAME)
    if (cycles := _cycles(points).get(JUDGED)) is None:
        return []
    shown = {call: (count, f"{count:,.0f} cycles") for call, count in cycles.items()}
    ratio = (cycles["enter"] + cycles["exit"]) / cycles["getpid"]
    shown["round-trip"] = (ratio, f"{ratio:.1f}×")
    cause = "" if host == LINUX else "unexplained: this enclave holds a library OS"
    return naming(host, [CLAIMS[f"{NAME}/{name}"].judged(*shown[name], cause) for name in shown])
