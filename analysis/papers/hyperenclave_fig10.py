"""HyperEnclave's Figure 10 and Table 3: what being demoted costs the primary OS."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis import port
from teesim.analysis.figures import as_bars, grouped_bars, short_names
from teesim.analysis.judging import Rows
from teesim.analysis.table import show_overhead

NAME = "hyperenclave/fig10"


def _programs(table: pd.DataFrame) -> pd.Series:
    points = port.with_columns(table, NAME, ["workload", "status", "overhead"])
    finished = points[points["status"] == "ok"]
    return finished["overhead"].set_axis(short_names(finished["workload"])).astype(float)


def _services(table: pd.DataFrame) -> pd.DataFrame:
    theirs = port.theirs("table3")
    metrics = [f"{name}_cycles" for name in theirs.index]
    points = port.with_columns(table, f"{NAME}.table3", ["tee", *metrics]).set_index("tee")
    native, demoted = points[metrics].reindex(["none", "hyperenclave"]).astype(float).to_numpy()
    return pd.DataFrame({"port": demoted / native - 1, "x86": theirs["published"]})


def grid(table: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([_programs(table).to_frame("port"), _services(table)])
    return both.map(show_overhead).rename_axis("overhead of").reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = port.panels(
        "Figure 10 and Table 3: the primary OS as a guest",
        f"{note} RV8 stands in for SPEC, micro/kernel for LMbench, "
        "and the built-in host for Linux.",
        ["programs; on x86, mostly under 1%", "services"],
    )
    for plot, found in zip(
        plots, (_programs(table).to_frame("port"), _services(table)), strict=True
    ):
        if len(found):
            grouped_bars(plot, as_bars(100 * found))
        plot.set_ylabel("% slower than native")
        plot.tick_params("x", labelsize=8, rotation=30)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    found = {"programs": _programs(table).dropna(), "services": _services(table)["port"].dropna()}
    rows = []
    for name, overheads in found.items():
        if len(overheads):
            claim, worst = port.CLAIMS[f"{NAME}/{name}"], overheads.max()
            shown = (
                f"median {overheads.median():.2%}, and {worst:.1%} at worst ({overheads.idxmax()})"
            )
            rows.append(
                claim.row(shown, claim.holds(overheads.median() if name == "programs" else worst))
            )
    return rows
