"""SERVAS's §5.4 and §7.2. An FPGA's resources cannot be simulated, so this gives RVAS's state."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import grouped_bars, label_above, new_figure
from teesim.analysis.tables.points import part
from teesim.analysis.tables.source_lines import lines_of_code
from teesim.build.cache import sources
from teesim.common.sources import ROOT

NAME = "servas/area"
LINE, ENTRIES = "cache.line", "rvas.tweak_entries"
LINE_BITS, TAG_BITS, CSR_BITS = "rvas.line_tag_bits", "rvas.tag_bits", "mechanism.storage_bits"
PAPERS_LINE = 64


def _points(table: pd.DataFrame) -> pd.DataFrame:
    columns = [LINE, ENTRIES, LINE_BITS, TAG_BITS, CSR_BITS]
    points = part(table, NAME).reindex(columns=columns).dropna().astype(int)
    return points.assign(share=points[LINE_BITS] / (8 * points[LINE]))


def grid(table: pd.DataFrame) -> pd.DataFrame:
    points = _points(table)
    return points.assign(share=points["share"].map("{:.1%}".format))


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "SERVAS, §7.2: what a tweak adds to a cache line",
        "Computed by the paper's equations, not simulated. The tweak cache's own bits are not in "
        "the bars.",
    )
    bars = {
        "group": [f"{size} bytes" for size in points[LINE]],
        "series": [f"{each} entries" if each else "whole tweaks" for each in points[ENTRIES]],
        "height": 100 * points["share"],
        "status": "ok",
    }
    for x, share in zip(grouped_bars(plot, pd.DataFrame(bars)), points["share"], strict=True):
        label_above(plot, f"{share:.1%}", x, 100 * share)
    plot.set(xlabel=LINE, ylabel="of the line's data", ymargin=0.15)
    plot.yaxis.set_major_formatter("{x:g}%")
    return figure


def _lines_in(folder: str) -> int:
    files = sources(f"firmware/monitor/{folder}/**/*.[chS]")
    return sum(lines_of_code((ROOT / file).read_text(encoding="utf-8")) for file in files)


def judge(table: pd.DataFrame) -> Rows:
    points, tags, rows = _points(table), CLAIMS[f"{NAME}/tags"], []
    for _, point in points[(points[LINE] == PAPERS_LINE) & (points[ENTRIES] == 0)].iterrows():
        state = f"{point[TAG_BITS]:,.0f} bits of tags, and {point[CSR_BITS]:,.0f} of CSRs"
        rows.append(tags.row(f"{point['share']:.1%}", tags.holds(point["share"])))
        rows += [CLAIMS[f"{NAME}/{each}"].row(state, False) for each in ("luts", "flip-flops")]
    code = f"{_lines_in('designs/servas'):,} lines, on a shared core of {_lines_in('core'):,}"
    return [*rows, CLAIMS[f"{NAME}/lines"].row(code, agrees=False)]
