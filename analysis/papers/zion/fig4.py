"""ZION's Figure 4: the throughput of a virtio disk, by the size of the file and of its records."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.zion import CLAIMS
from teesim.analysis.plots.figures import COLOURS, new_panels
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_axis, show_overhead

NAME = "zion/fig4"
FILE, RECORD = "param.buffer", "param.value_size"
WAYS = {"write_mib_per_second": "write", "read_mib_per_second": "read"}
STYLES = {"vm": "--", "zion": "-"}
LARGEST_SMALL_FILE = 4 << 20


def _rates(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each way, record and file, with MiB a second under each design and the loss."""
    points = part(table, NAME).reindex(columns=["tee", RECORD, FILE, *WAYS])
    points = points.rename(columns=WAYS).fillna({RECORD: 0, FILE: 0})
    long = points.melt(["tee", RECORD, FILE], var_name="way")
    rates = long.groupby(["way", RECORD, FILE, "tee"])["value"].first().unstack()
    wide = pd.DataFrame(rates).reindex(columns=list(STYLES)).rename_axis(columns=None)
    return wide.assign(loss=1 - wide["zion"] / wide["vm"]).reset_index()


def grid(table: pd.DataFrame) -> pd.DataFrame:
    rates = _rates(table)
    sizes = {axis: [show_axis(axis, size) for size in rates[axis]] for axis in (RECORD, FILE)}
    shown = {tee: rates[tee].map("{:,.1f} MiB/s".format) for tee in STYLES}
    return rates.assign(**sizes, **shown, loss=rates["loss"].map(show_overhead))


def draw(table: pd.DataFrame, note: str) -> Figure:
    rates = _rates(table)
    figure, plots = new_panels(
        "ZION, Figure 4: a virtio disk",
        f"{note} disk/sequential stands in for IOZone. The disk's speed is assumed.",
        len(WAYS),
    )
    sizes = sorted(set(rates[FILE]))
    for plot, way in zip(plots, WAYS.values(), strict=True):
        records = rates[rates["way"] == way].groupby(RECORD)
        for (record, points), colour in zip(records, COLOURS, strict=False):
            for tee, style in STYLES.items():
                label = f"{tee}, records of {show_axis(RECORD, record)}"
                plot.plot(points[FILE], points[tee], style, marker=".", color=colour, label=label)
        plot.set(xscale="log", xlabel="file", ylabel=f"{way}, MiB a second", ylim=(0, None))
        plot.set_xticks(sizes, [show_axis(FILE, size) for size in sizes], fontsize=8)
        plot.minorticks_off()
        plot.legend(frameon=False, fontsize=8)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    rates, rows = _rates(table).dropna(), []
    small = rates[FILE] <= LARGEST_SMALL_FILE
    if small.any():
        claim, worst = CLAIMS[f"{NAME}/small-files"], rates[small]["loss"].max()
        rows.append(claim.row(f"{show_overhead(worst)} at worst", claim.holds(worst)))
    if not small.all():
        claim, worst = CLAIMS[f"{NAME}/large-files"], rates[~small]["loss"].max()
        rows.append(claim.row(f"up to {show_overhead(worst)}", claim.holds(worst)))
    by_record = rates.groupby(RECORD)["zion"].mean()
    if len(by_record) > 1:
        claim = CLAIMS[f"{NAME}/small-records"]
        ends = {"small": by_record.iloc[0], "large": by_record.iloc[-1]}
        shown = f"{ends['small']:.1f} against {ends['large']:.1f} MiB a second, on average"
        rows.append(claim.row(shown, claim.holds(ends)))
    return rows
