"""What Dep-TEE's figures of communication share."""

from collections.abc import Sequence

import pandas as pd

from teesim.analysis.claims.claim import Claim
from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import COLOURS
from teesim.analysis.tables.messages import (
    MECHANISM,
    PARTIES,
    TRANSFER,
    points_of,
    series_of,
)
from teesim.analysis.tables.text import show_axis

# Sharing in Elasticlave's style, which is drawn apart from Dep-TEE's own.
ELASTICLAVE = {"shared (keystone)": COLOURS[5]}


def side_by_side(
    points: pd.DataFrame, rows: Sequence[str], metric: str, mechanisms: Sequence[str]
) -> pd.DataFrame:
    """The metric with a column for each mechanism, where all of them have one."""
    wide = points.groupby([*rows, MECHANISM])[metric].first().unstack()
    return pd.DataFrame(wide).reindex(columns=list(mechanisms)).dropna()


def judge_ranking(claim: Claim, wide: pd.DataFrame, axis: str) -> Rows:
    """It has to hold in every row. The first where it does not is shown, or else the last."""
    if wide.empty:
        return []
    holds = [claim.holds(row) for _, row in wide.iterrows()]
    shown = holds.index(False) if False in holds else -1
    where = show_axis(axis, wide.index.get_level_values(axis)[shown])
    cycles = ", ".join(f"{name} {value:,.0f}" for name, value in wide.iloc[shown].items())
    simulated = f"holds at {sum(holds)} of {len(holds)} points; at {axis}={where}: {cycles} cycles"
    return [claim.row(simulated, all(holds))]


def show_factor(factor: float) -> str:
    return f"{factor:,.0f}×" if factor >= 20 else f"{factor:.1f}×"


def most_parties(points: pd.DataFrame) -> tuple[int, bool]:
    """The most that any series ran with, and whether each of those refused one more."""
    ran = points.dropna(subset=TRANSFER)
    most = int(ran[PARTIES].max()) if len(ran) else 0
    refused = points[(points[PARTIES] == most + 1) & (points["status"] == "unsupported")]
    return most, set(series_of(ran[ran[PARTIES] == most])) <= set(series_of(refused))


def judge_capacity(table: pd.DataFrame, figure: str, claims: dict[str, Claim]) -> Rows:
    """Of Dep-TEE, and of the baseline that goes furthest."""
    rows = []
    most, exact = most_parties(points_of(table, figure))
    claim = claims[f"{figure}/most"]
    if most and (exact or claim.holds(most)):
        rows.append(claim.row(f"{'' if exact else '≥ '}{most}", claim.holds(most)))
    most, exact = most_parties(points_of(table, f"{figure}.baselines", f"{figure}.elasticlave"))
    if most and exact:
        claim = claims[f"{figure}/baselines"]
        rows.append(claim.row(f"past {most}", claim.holds(most)))
    return rows
