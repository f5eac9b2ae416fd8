"""COFFER's Figure 6(b): stress-ng's memrate, as the enclave's memory grows."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, cut_off, judge_each, whole
from teesim.analysis.claims.linux_baseline import NOT_LINUX, judged_host, naming, spans_by_host
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, published_line
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid, show_axis, show_overhead

NAME = "coffer/fig6b"
BUFFER = "param.buffer"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(spans_by_host(table, NAME), [BUFFER], "span")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = spans_by_host(table, NAME)
    figure, plot = new_figure(
        "COFFER, Figure 6(b): stress-ng memrate by the size of its buffer",
        f"{note} It runs memrate's method `{points['param.method'].iloc[0]}`. The work is judged; "
        "all phases adds creation, start-up and scrubbing. The paper's baseline is Linux, "
        "which is judged where it is drawn.",
    )
    sizes = points[BUFFER].map(lambda size: show_axis(BUFFER, size))
    overhead_bars(plot, points, sizes, points["span"])
    published_line(plot, CLAIMS[f"{NAME}/most"].value, "at most")
    plot.set(xlabel="buffer", ylabel="overhead against tee=none")
    return figure


def judge(table: pd.DataFrame) -> Rows:
    (host, points), claim = judged_host(table, NAME), CLAIMS[f"{NAME}/typical"]
    if not whole(points):
        return []
    mean = points["overhead"].mean()
    typical = claim.row(f"{show_overhead(mean)} on average", claim.holds(mean, cut_off(points)))
    most = judge_each(CLAIMS[f"{NAME}/most"], points, {NOT_LINUX: part(table, NAME)}, BUFFER)
    return naming(host, [typical, *most])
