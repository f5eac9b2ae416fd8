"""COFFER's Figure 7: RV8 under each form of LPMP, on three platforms."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, cut_off, whole
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.papers.coffer.fig8 import with_variants
from teesim.analysis.plots.figures import new_panels, overhead_bars, short_names
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid

NAME = "coffer/fig7"


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(with_variants(part(table, NAME)), ["platform", "workload"], "variant")


def draw(table: pd.DataFrame, note: str) -> Figure:
    platforms = list(with_variants(part(table, NAME)).groupby("platform", sort=False))
    figure, plots = new_panels(
        "COFFER, Figure 7: LPMP's overhead against pmp.enforce=false, on each platform",
        f"{note} The paper does not say how memory was laid out; here no two chunks are adjacent, "
        "and each takes two entries, as in Figure 8.",
        len(platforms),
        columns=1,
    )
    for plot, (platform, points) in zip(plots, platforms, strict=True):
        overhead_bars(plot, points, short_names(points["workload"]), points["variant"])
        plot.set_title(Path(str(platform)).name, fontsize=10, parse_math=False)
    return figure


def _runs(points: pd.DataFrame) -> bool:
    """A form that thrashes may stop at the limit, but not the one with both optimisations."""
    return whole(points) and not cut_off(points[points["variant"] == "both"])


def judge(table: pd.DataFrame) -> Rows:
    claim = CLAIMS[f"{NAME}/platforms"]
    platforms = with_variants(part(table, NAME)).groupby("platform")
    if len(platforms) < claim.value:
        return []
    ran = [str(name) for name, points in platforms if _runs(points)]
    simulated = f"every form runs on {', '.join(ran) or 'none of them'}"
    return [claim.row(simulated, claim.holds(len(ran)))]
