"""HyperEnclave's Figure 10 and Table 3: what being demoted costs the primary OS."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import CLAIMS, beside_x86
from teesim.analysis.plots.figures import as_bars, grouped_bars, short_names
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_overhead

NAME, OURS = "hyperenclave/fig10", "RISC-V"


def _programs(table: pd.DataFrame) -> pd.DataFrame:
    points = part(table, NAME).query("status == 'ok'").reindex(columns=["workload", "overhead"])
    return points["overhead"].set_axis(short_names(points["workload"])).astype(float).to_frame(OURS)


def _services(table: pd.DataFrame) -> pd.DataFrame:
    names = beside_x86.theirs("table3").index
    columns = ["tee", *(f"{name}_cycles" for name in names)]
    cycles = part(table, f"{NAME}.table3").reindex(columns=columns).set_index("tee")
    native, demoted = cycles.reindex(["none", "hyperenclave"]).to_numpy(float)
    return pd.DataFrame({OURS: demoted / native - 1}, names)


def _both(table: pd.DataFrame) -> list[pd.DataFrame]:
    return [_programs(table), _services(table).assign(x86=beside_x86.theirs("table3")["published"])]


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(_both(table)).map(show_overhead).rename_axis("overhead of").reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = beside_x86.panels(
        "Figure 10 and Table 3: the primary OS as a guest",
        f"{note} RV8 stands in for SPEC, and micro/kernel for LMbench.",
        ["programs; on x86, mostly under 1%", "services"],
    )
    for plot, found in zip(plots, _both(table), strict=True):
        if len(found):
            grouped_bars(plot, as_bars(100 * found))
        plot.set_ylabel("% slower than native")
        plot.tick_params("x", labelsize=8, rotation=30)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    rows = []
    for name, found in {"programs": _programs(table), "services": _services(table)}.items():
        if len(overheads := found[OURS].dropna()):
            claim, worst = CLAIMS[f"{NAME}/{name}"], overheads.max()
            shown = (
                f"median {show_overhead(overheads.median())}, and "
                f"{show_overhead(worst)} at worst ({overheads.idxmax()})"
            )
            agrees = claim.holds(overheads.median() if name == "programs" else worst)
            rows.append(claim.row(shown, agrees))
    return rows
