"""SERVAS's Figure 6: the latency of memory by the size of the buffer, with and without the tree."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim
from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import COLOURS, new_panels
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_axis

NAME = "servas/fig6"
SIZE = "param.buffer"
PLAIN, TREE, TWEAKED = "no engine", "the tree", "with tweaks"
BOTH, READS = "read and write", "read"
CYCLE = 20  # nanoseconds, at the prototype's 50 MHz; the experiment says why it runs faster
METRICS = {BOTH: "read_write_cycles", READS: "read_cycles"}


def _nanoseconds(table: pd.DataFrame, loop: str) -> pd.DataFrame:
    """A row for each size, and a column for each series."""
    points = part(table, NAME).reindex(columns=[*table, *set(METRICS.values()) - set(table)])
    series = (points["mee.tweak_cycles"] > 0).map({False: TREE, True: TWEAKED})
    series = series.where(points["mee.engine"] != "none", PLAIN)
    times = points[METRICS[loop]].astype(float) * CYCLE
    wide = times.groupby([points[SIZE], series]).first().unstack()
    return pd.DataFrame(wide).reindex(columns=[PLAIN, TREE, TWEAKED])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    times = pd.concat({loop: _nanoseconds(table, loop) for loop in METRICS}, names=["loop"])
    shown = times.map(lambda time: "" if pd.isna(time) else f"{time:,.0f} ns").reset_index()
    return shown.assign(**{SIZE: [show_axis(SIZE, size) for size in shown[SIZE]]})


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = new_panels(
        "SERVAS, Figure 6: the latency of memory",
        f"{note} micro/chase stands in for LMbench. Its read and write of the largest buffer is "
        "judged.",
        len(METRICS),
    )
    for plot, loop in zip(plots, METRICS, strict=True):
        times = _nanoseconds(table, loop)
        for series, colour in zip(times, COLOURS, strict=False):
            plot.plot(times.index, times[series], marker="o", color=colour, label=series)
        plot.set(xscale="log", xlabel=SIZE, ylabel="ns a step", ylim=(0, None))
        sizes = [show_axis(SIZE, size) for size in times.index]
        plot.set_xticks(times.index, sizes, fontsize=8, rotation=45)
        plot.minorticks_off()
        plot.set_title(loop, fontsize=10)
        plot.legend(frameon=False, fontsize=8)
    return figure


def _latencies(table: pd.DataFrame, loop: str) -> dict[str, float]:
    largest = _nanoseconds(table, loop).iloc[-1]
    return {
        "plain": largest[PLAIN],
        "tree": largest[TREE],
        "tweak": largest[TWEAKED] - largest[TREE],
    }


def _row(claim: Claim, both: float, reads: float) -> dict[str, str]:
    agrees = claim.holds(both)
    cause = f"unexplained: the paper does not give its share of stores; with none, {reads:,.0f} ns"
    return claim.row(f"{both:,.0f} ns", agrees, "" if agrees else cause)


def judge(table: pd.DataFrame) -> Rows:
    reads = _latencies(table, READS)
    return [
        _row(CLAIMS[f"{NAME}/{name}"], time, reads[name])
        for name, time in _latencies(table, BOTH).items()
        if pd.notna(time)
    ]
