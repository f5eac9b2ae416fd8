"""HyperEnclave's Figure 11: the latency of memory under each engine, by the buffer's size."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import CLAIMS, beside_x86
from teesim.analysis.plots.figures import COLOURS
from teesim.analysis.tables.text import show_axis, show_overhead

NAME, SIZE = "hyperenclave/fig11", "param.buffer"
ORDERS = ["sequential", "random"]
PLAIN, XTS, TREE, FAULTS = "none", "xts", "counter-tree", "and faults"
CACHE, REGION = 8 << 20, 93 << 20


def _cycles(table: pd.DataFrame, order: str) -> pd.DataFrame:
    """A row for each size, and a column for each engine."""
    columns = [SIZE, "mee.engine", f"{order}_cycles"]
    parts = [beside_x86.with_columns(table, NAME, columns)]
    for suffix, engine in (("sgx", TREE), ("faults", FAULTS)):
        parts.append(beside_x86.with_columns(table, f"{NAME}.{suffix}", columns))
        parts[-1]["mee.engine"] = engine
    wide = pd.concat(parts).groupby(columns[:2])[columns[2]].first().unstack()
    return wide.reindex(columns=[PLAIN, XTS, TREE, FAULTS]).rename_axis(columns=None).astype(float)


def grid(table: pd.DataFrame) -> pd.DataFrame:
    cycles = pd.concat({order: _cycles(table, order) for order in ORDERS}, names=["cycles a step"])
    shown = cycles.map(lambda count: "" if pd.isna(count) else f"{count:,.1f}").reset_index()
    return shown.assign(**{SIZE: [show_axis(SIZE, size) for size in shown[SIZE]]})


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plots = beside_x86.panels(
        "Figure 11: the latency of memory",
        f"{note} counter-tree protects 93 MiB, and the last point adds 40,000 cycles for each page "
        "that it moves. Crosses are published, and taken to be ratios to the smallest buffer.",
        ORDERS,
    )
    for plot, order in zip(plots, ORDERS, strict=True):
        cycles = _cycles(table, order)
        for (engine, line), colour in zip(cycles.items(), COLOURS, strict=False):
            plot.plot(line / cycles[PLAIN].iloc[0], marker="o", color=colour, label=engine)
        crosses = (("xts", 64 << 20, 1), ("tree", 64 << 20, 2), ("paged", 256 << 20, 2))
        for name, size, colour_index in crosses:
            factor = CLAIMS[f"{NAME}/{name}-{order}"].value
            plot.plot(size, factor, marker="x", markersize=9, color=COLOURS[colour_index])
        plot.set(xscale="log", yscale="log", ylabel="× the smallest buffer's latency")
        plot.set_xticks(
            cycles.index, [show_axis(SIZE, size) for size in cycles.index], fontsize=8, rotation=45
        )
        plot.minorticks_off()
        plot.legend(frameon=False, fontsize=8)
    return figure


def _slow_memory(order: str, plain: float) -> str:
    """The cause, if the platform passes the published factor by itself."""
    if not plain > CLAIMS[f"{NAME}/tree-{order}"].value:
        return ""
    return f"the platform's DRAM against its caches: with no engine, {NAME} gives {plain:,.1f}×"


def _judge_beyond(cycles: pd.DataFrame, order: str) -> Rows:
    """At the largest size of each range."""
    if cycles.index[0] >= CACHE:
        return []
    factors = cycles / cycles[PLAIN].iloc[0]
    inside = factors[(factors.index > CACHE) & (factors.index < REGION)].tail(1).max()
    beyond = factors[factors.index > REGION].tail(1).max()
    paged = CLAIMS[f"{NAME}/paged-{order}"]
    explained = paged.holds(beyond[FAULTS]) or beyond[TREE] < paged.value < beyond[FAULTS]
    cause = (
        "SGX's paging in software: at 40,000 cycles a page, "
        f"{NAME}.faults gives {beyond[FAULTS]:,.0f}×"
    )
    return [
        *beside_x86.judge_factor(f"fig11/xts-{order}", inside[XTS]),
        *beside_x86.judge_factor(
            f"fig11/tree-{order}", inside[TREE], _slow_memory(order, inside[PLAIN])
        ),
        *beside_x86.judge_factor(f"fig11/paged-{order}", beyond[TREE], cause if explained else ""),
    ]


def judge(table: pd.DataFrame) -> Rows:
    found = {order: _cycles(table, order) for order in ORDERS}
    cached = pd.concat(cycles[cycles.index < CACHE] for cycles in found.values())
    worst = (cached[[XTS, TREE]].max(axis="columns") / cached[PLAIN]).max() - 1
    claim = CLAIMS[f"{NAME}/cached"]
    rows = (
        [claim.row(f"{show_overhead(worst)} at worst", claim.holds(worst))]
        if pd.notna(worst)
        else []
    )
    return rows + [row for order in ORDERS for row in _judge_beyond(found[order], order)]
