"""SERVAS's Figure 4: the bits that tweaks add to a hart's first-level caches."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.servas import CLAIMS
from teesim.analysis.plots.figures import COLOURS, new_figure, side_legend
from teesim.analysis.tables.points import part
from teesim.settings.tweaks import Tags

NAME = "servas/fig4"
WHOLE, ENTRIES, LOW = "rvas.tweak_bits", "rvas.tweak_entries", "rvas.low_offset_bits"
LINES = [2**power for power in range(4, 17)]
DASHES = ["-", "--", ":"]


def _points(table: pd.DataFrame) -> pd.DataFrame:
    """Without a tweak cache the offset is not split, and so there is one point."""
    columns = [WHOLE, ENTRIES, LOW, "rvas.line_tag_bits", "rvas.tag_bits"]
    points = part(table, NAME).reindex(columns=columns).dropna().astype(int)
    return points.assign(**{LOW: points[LOW].where(points[ENTRIES] > 0, 0)}).drop_duplicates()


def _tags(table: pd.DataFrame) -> list[Tags]:
    return [Tags(*row) for row in _points(table)[[WHOLE, ENTRIES, LOW]].to_numpy().tolist()]


def grid(table: pd.DataFrame) -> pd.DataFrame:
    evens = [f"{tags.break_even_lines:,.0f}" if tags.entries else "" for tags in _tags(table)]
    return _points(table).assign(**{"lines at break-even": evens})


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "SERVAS, Figure 4: the bits that tweaks add to the first-level caches",
        "Computed by the paper's equations 1 to 8, not simulated. Low bits are those of the offset "
        "that stay in a line's tag.",
    )
    every = _tags(table)
    sizes = sorted({tags.entries for tags in every})
    splits = sorted({tags.low_offset_bits for tags in every if tags.entries})
    for tags in every:
        style = {"color": "black", "label": f"whole tweaks of {tags.tweak_bits} bits"}
        if tags.entries:
            style = {
                "color": COLOURS[sizes.index(tags.entries) - 1],
                "linestyle": DASHES[splits.index(tags.low_offset_bits) % len(DASHES)],
                "label": f"{tags.entries} entries, {tags.low_offset_bits} low bits",
            }
        plot.plot(LINES, [tags.bits(lines) for lines in LINES])[0].set(**style)
    plot.set_xscale("log", base=2)
    plot.set(yscale="log", xlabel="lines in both caches together", ylabel="bits")
    plot.xaxis.set_major_formatter("{x:,g}")
    side_legend(plot, plot.get_lines())
    return figure


def _judge_break_even(table: pd.DataFrame) -> Rows:
    claim = CLAIMS[f"{NAME}/break-even"]
    ratios = [tags.entries / tags.break_even_lines for tags in _tags(table) if tags.entries]
    if not ratios:
        return []
    shown = f"at {min(ratios):.2f} to {max(ratios):.2f} tweaks a line"
    return [claim.row(shown, all(map(claim.holds, ratios)))]


def judge(table: pd.DataFrame) -> Rows:
    rows = []
    for experiment, paging in ((NAME, "sv48"), (f"{NAME}.sv39", "sv39")):
        claim = CLAIMS[f"{NAME}/{paging}"]
        for bits in part(table, experiment).reindex(columns=[WHOLE])[WHOLE].dropna().unique():
            rows.append(claim.row(f"{bits:.0f} bits", claim.holds(bits)))
    return rows + _judge_break_even(table)
