"""Dep-TEE's Figure 6: the transfer alone in three patterns, against Penglai's two ways."""

import statistics
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim, sentences
from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.dep_tee import CLAIMS
from teesim.analysis.papers.dep_tee.communication import judge_ranking, show_factor, side_by_side
from teesim.analysis.plots.figures import new_panels
from teesim.analysis.plots.messages import COLOUR, curves
from teesim.analysis.tables.messages import MECHANISM, SIZE, TRANSFER, cycles_grid, points_of

NAME = "dep-tee/fig6"
KIB = 1024
FACTORS = {"copy-8KiB": 8 * KIB, "copy-2MiB": 2048 * KIB, "remap-2MiB": 2048 * KIB}


def _points(table: pd.DataFrame) -> pd.DataFrame:
    return points_of(table, NAME, f"{NAME}.baselines")


def _with_slow_traps(table: pd.DataFrame) -> pd.DataFrame:
    """A copy takes no trap, and so stays as it is."""
    slow, usual = points_of(table, f"{NAME}.assumptions"), _points(table)
    compared = (slow["tee"] == "dep-tee") == (slow[MECHANISM] == "shared")
    return pd.concat([slow[compared], usual[usual[MECHANISM] == "copy"]])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return cycles_grid(_points(table), ["workload", SIZE], TRANSFER)


def draw(table: pd.DataFrame, note: str) -> Figure:
    patterns = _points(table).groupby("workload", sort=False)
    figure, plots = new_panels(
        "Dep-TEE, Figure 6: the transfer alone, by the size of the message",
        f"{note} Writing and reading the data, and switching, are left out. A band shows traps of "
        "up to 150 more cycles.",
        len(patterns),
    )
    both = pd.concat([_points(table), _with_slow_traps(table)])
    for plot, (workload, points) in zip(plots, patterns, strict=True):
        curves(plot, points, SIZE, TRANSFER)
        plot.set_title(Path(str(workload)).name, fontsize=10, parse_math=False)
        for mechanism, each in both[both["workload"] == workload].groupby(MECHANISM):
            band = each.groupby(SIZE)[TRANSFER].agg(["min", "max"])
            colour = COLOUR[str(mechanism)]
            plot.fill_between(band.index, band["min"], band["max"], color=colour, alpha=0.2, lw=0)
    return figure


def _factors(points: pd.DataFrame, other: str, size: int) -> list[float]:
    at_size = points[points[SIZE] == size]
    wide = side_by_side(at_size, ["workload"], TRANSFER, ["shared", other])
    return list(wide[other] / wide["shared"])


def _judge_factor(table: pd.DataFrame, claim: Claim, other: str, size: int) -> Rows:
    if not (factors := _factors(_points(table), other, size)):
        return []
    mean = statistics.geometric_mean(factors)
    simulated = f"{show_factor(mean)} ({show_factor(min(factors))} to {show_factor(max(factors))})"
    agrees = claim.holds(mean)
    flips = [
        f"It flips with the cost of a trap: {NAME}.assumptions gives {show_factor(factor)}"
        for factor in _factors(_with_slow_traps(table), other, size)
        if claim.holds(factor) != agrees
    ]
    row = claim.judged(mean, simulated)
    return [row | {"cause": sentences(row["cause"], *flips)}]


def judge(table: pd.DataFrame) -> Rows:
    points, ahead = _points(table), CLAIMS[f"{NAME}/remap-ahead"]
    large = points[points[SIZE] > 128 * KIB]
    wide = side_by_side(large, ["workload", SIZE], TRANSFER, ahead.value)
    return [
        row
        for name, size in FACTORS.items()
        for row in _judge_factor(table, CLAIMS[f"{NAME}/{name}"], name.partition("-")[0], size)
    ] + judge_ranking(ahead, wide, SIZE)
