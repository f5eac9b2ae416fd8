"""Judges a claim on the overheads of several points, and looks for the cause if it differs.

A claim is left out unless every point that it rests on has an overhead.
"""

import statistics
from collections.abc import Mapping

import pandas as pd

from teesim.analysis.claims.claim import Claim
from teesim.analysis.tables.text import show_axis, show_overhead

Rows = list[dict[str, str]]
# By what may be to blame, the same points of an experiment that runs without it.
Suspects = Mapping[str, pd.DataFrame]


def whole(*parts: pd.DataFrame) -> bool:
    return all(len(points) and points["overhead"].notna().all() for points in parts)


def cut_off(points: pd.DataFrame) -> bool:
    return bool((points["status"] == "limit").any())


def all_hold(claim: Claim, points: pd.DataFrame) -> bool:
    return all(claim.holds(overhead, cut_off(points)) for overhead in points["overhead"])


def show_worst(points: pd.DataFrame, axis: str = "workload") -> str:
    worst = points.sort_values("overhead").iloc[-1]
    overhead = show_overhead(worst["overhead"], worst["status"])
    return f"{overhead} at worst ({show_axis(axis, worst[axis])})"


def show_range(points: pd.DataFrame) -> str:
    ends = points["overhead"].min(), points["overhead"].max()
    return " to ".join(dict.fromkeys(map(show_overhead, ends)))


def cause_among(claim: Claim, points: pd.DataFrame, suspects: Suspects) -> str:
    """For a claim that `points` contradict: the first suspect without which it holds."""
    if cut_off(points):
        return "unexplained: a run was cut off at a limit"
    tried = []
    for suspect, without in suspects.items():
        if whole(without):
            tried.append(f"{without['experiment'].iloc[0]} gives {show_range(without)}")
            if all_hold(claim, without):
                return f"{suspect}, {tried[-1]}"
            if claim.lies_between(points["overhead"].mean(), without["overhead"].mean()):
                return f"{suspect}, {tried[-1]}, and the published value lies between"
    return f"unexplained: {tried[-1]}" if tried else "unexplained"


def judge_each(
    claim: Claim, points: pd.DataFrame, suspects: Suspects | None = None, axis: str = "workload"
) -> Rows:
    """The claim agrees if it holds at every point."""
    if not whole(points):
        return []
    agrees = all_hold(claim, points)
    simulated = show_worst(points, axis) if claim.kind == "at-most" else show_range(points)
    cause = "" if agrees else cause_among(claim, points, suspects or {})
    return [claim.row(simulated, agrees, cause)]


def judge_order(claim: Claim, parts: Mapping[str, pd.DataFrame]) -> Rows:
    """By geometric means. Only the part that should be slowest may have been cut off."""
    if not whole(*(parts[name] for name in claim.value)):
        return []
    means = {
        name: statistics.geometric_mean(1 + parts[name]["overhead"]) - 1 for name in claim.value
    }
    shown = ", ".join(
        f"{name} {show_overhead(means[name], 'limit' if cut_off(parts[name]) else 'ok')}"
        for name in claim.value
    )
    unproven = any(cut_off(parts[name]) for name in claim.value[:-1])
    return [claim.row(f"{shown} (geometric means)", claim.holds(means, unproven))]
