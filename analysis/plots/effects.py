"""The figure of how far each assumed value moves a study's result."""

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots.charts import LARGE, SMALL
from teesim.analysis.plots.figures import COLOURS, PAPER_WIDTH, brief, new_panels
from teesim.analysis.tables.points import INTERVAL
from teesim.common.text import printable

MOST_BARS = 15


def effects_figure(ranked: pd.DataFrame, meaning: str, title: str, note: str) -> Figure:
    """`meaning` says what an effect is."""
    if len(ranked) > MOST_BARS:
        note += f" These are the {MOST_BARS} largest of {len(ranked)}."
    ranked = ranked.head(MOST_BARS)
    note += " Whiskers are 95% intervals."
    figure, (plot,) = new_panels(title, note, 1, 1, PAPER_WIDTH, 0.2 * len(ranked))
    plot.barh(
        range(len(ranked)), ranked["effect"], xerr=ranked["effect" + INTERVAL], color=COLOURS[0]
    )
    labels = (ranked["setting"] + ": " + ranked["range"]).map(printable)
    plot.set_yticks(range(len(ranked)), labels, parse_math=False)
    plot.set(xlim=(0, max(plot.get_xlim()[1], 0.01)), ylim=(len(ranked) - 0.5, -0.5))
    plot.xaxis.set_major_formatter(lambda value, _: brief("overhead", value))
    plot.set_xlabel(meaning, fontsize=LARGE, parse_math=False)
    plot.tick_params(labelsize=SMALL)
    plot.grid(False)
    return figure
