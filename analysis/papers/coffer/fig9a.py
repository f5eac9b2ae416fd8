"""COFFER's Figure 9(a): RV8 in an enclave, against no TEE."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, cut_off, judge_each, show_range, whole
from teesim.analysis.claims.linux_baseline import LINUX, NOT_LINUX, judged_host, naming
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, published_line, short_names
from teesim.analysis.tables.points import part, with_all_phases
from teesim.analysis.tables.text import overhead_grid, show_overhead

NAME = "coffer/fig9a"
UNVERIFIED = f"{NAME}.unverified"
SMALL_PAGES = f"{NAME}.small-pages"


def _points(table: pd.DataFrame) -> pd.DataFrame:
    points, unverified = part(table, NAME), part(table, UNVERIFIED)
    on_linux = part(table, f"{NAME}.linux")
    spans = {
        "all phases": with_all_phases(points),
        "all phases, unverified": with_all_phases(unverified),
        "run phase": points,
        "run phase, unverified": unverified,
        "all phases, Linux": with_all_phases(on_linux),
        "run phase, Linux": on_linux,
    }
    return pd.concat([rows.assign(span=span) for span, rows in spans.items()], ignore_index=True)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    small_pages = part(table, SMALL_PAGES).assign(span="run phase, against 4KiB pages")
    return overhead_grid(pd.concat([_points(table), small_pages]), ["workload"], "span")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "COFFER, Figure 9(a): RV8 in an enclave",
        f"{note} All phases includes creation and scrubbing, and is what is judged. Unverified is "
        "with runtime.verify=false. The paper's baseline is Linux, which is judged where "
        "it is drawn; the rest is on the built-in host.",
    )
    overhead_bars(plot, points, short_names(points["workload"]), points["span"])
    published_line(plot, CLAIMS[f"{NAME}/overhead"].value, "under")
    plot.set_ylabel("overhead against tee=none")
    return figure


def _judge_faster(program: str, table: pd.DataFrame) -> Rows:
    runs = table[table["workload"] == f"rv8/{program}"]
    host, on_linux = judged_host(runs, NAME)
    points, same_pages = on_linux if host == LINUX else part(runs, SMALL_PAGES), part(runs, NAME)
    if not whole(points):
        return []
    claim, overhead = CLAIMS[f"{NAME}/{program}"], points["overhead"].item()
    agrees = claim.holds({"coffer": overhead, "baseline": 0}, cut_off(points))
    cause = ""
    if (
        not agrees
        and host != LINUX
        and whole(same_pages)
        and same_pages["overhead"].item() < overhead / 2
    ):
        cause = f"the page size: with the same pages, {NAME} gives {show_range(same_pages)}"
    return naming(host, [claim.row(f"{show_overhead(overhead)} in the run phase", agrees, cause)])


def judge(table: pd.DataFrame) -> Rows:
    unverified = part(table, UNVERIFIED)
    suspects = {
        "verifying the program and its modules: without that": with_all_phases(unverified),
        "verifying and scrubbing: in the run phase alone": unverified,
    }
    host, points = judged_host(table, NAME)
    if host == LINUX:
        suspects = {"creation and scrubbing: in the run phase alone": points}
        suspects[f"creation, scrubbing, and {NOT_LINUX}"] = part(table, NAME)
    return [
        *naming(host, judge_each(CLAIMS[f"{NAME}/overhead"], with_all_phases(points), suspects)),
        *_judge_faster("primes", table),
        *_judge_faster("qsort", table),
    ]
