"""The claims of several papers, counted by their column `verdict`."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from teesim.analysis.claims.causes import UNEXPLAINED
from teesim.analysis.plots.figures import COLOURS, new_panels, side_legend

EXPLAINED, NO_CAUSE = "differs, with a cause", "differs, unexplained"
COLOUR = {
    "agrees": COLOURS[0],
    EXPLAINED: COLOURS[1],
    NO_CAUSE: COLOURS[3],
    "not-simulable": "#bbbbbb",
}


def _papers(claims: pd.DataFrame) -> pd.Series:
    return claims["id"].map(lambda name: name.partition("/")[0])


def papers_of(claims: pd.DataFrame) -> list[str]:
    return list(_papers(claims).unique())


def tally(claims: pd.DataFrame) -> pd.DataFrame:
    """A row for each paper, and then one for all."""
    differing = claims["cause"].str.startswith(UNEXPLAINED).map({True: NO_CAUSE, False: EXPLAINED})
    outcomes = claims["verdict"].mask(claims["verdict"] == "differs", differing)
    counts = pd.crosstab(_papers(claims), outcomes).reindex(columns=list(COLOUR), fill_value=0)
    counts.loc["all"] = counts.sum()
    return counts.rename_axis(index="paper", columns=None).reset_index()


def draw(counts: pd.DataFrame, note: str) -> Figure:
    figure, (plot,) = new_panels("Published claims, by verdict", note, 1, height=2)
    papers = counts.set_index("paper").drop("all")
    starts = papers.cumsum(axis="columns") - papers
    for outcome, colour in COLOUR.items():
        bars = plot.barh(papers.index, papers[outcome], left=starts[outcome], color=colour)
        plot.bar_label(bars, [str(each or "") for each in papers[outcome]], label_type="center")
    plot.invert_yaxis()
    plot.grid(visible=False)
    plot.set_xlabel("claims")
    side_legend(plot, [Patch(color=colour, label=outcome) for outcome, colour in COLOUR.items()])
    return figure
