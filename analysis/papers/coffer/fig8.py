"""COFFER's Figure 8: LPMP's two optimisations under the worst fragmentation."""

import functools
from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim
from teesim.analysis.claims.judging import (
    Rows,
    all_hold,
    cause_among,
    cut_off,
    judge_order,
    show_worst,
    whole,
)
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import new_figure, overhead_bars, published_line, short_names
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import overhead_grid, show_axis, show_overhead

NAME = "coffer/fig8"
ASSUMPTIONS = f"{NAME}.assumptions"
STRESS_NG = [f"{NAME}.{each}" for each in ("write64", "swap", "swap-flushed")]
REACH, ON_OPENSBI = f"{NAME}.reach", f"{NAME}.opensbi.linux"
# By lpmp.flush and lpmp.split.
VARIANTS = {
    ("all", False): "plain",
    ("all", True): "split",
    ("page", False): "TLB",
    ("page", True): "both",
}
# The programs that the paper's §VII-E names as having large memory.
LARGE = ["rv8/aes", "rv8/norx", "rv8/qsort"]


def with_variants(points: pd.DataFrame) -> pd.DataFrame:
    keys = zip(points["lpmp.flush"], points["lpmp.split"], strict=True)
    return points.assign(variant=[VARIANTS[key] for key in keys])


def _points(table: pd.DataFrame) -> pd.DataFrame:
    points = with_variants(table[table["experiment"].isin([NAME, *STRESS_NG])])
    return points.drop_duplicates(["workload", "variant"])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    return overhead_grid(_points(table), ["workload"], "variant")


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    if points["experiment"].isin(STRESS_NG).any():
        note += (
            " Under plain and split, vm-swap does far less work, so its set-up lowers those bars."
        )
    figure, plot = new_figure(
        "COFFER, Figure 8: LPMP's overhead when no two chunks are adjacent (TOR only)",
        f"{note} Whiskers span what the preset only assumes: megapages in the TLB, and trap costs.",
    )
    bands = part(table, ASSUMPTIONS).groupby("workload")["overhead"].agg(["min", "max"]).dropna()
    both = points.loc[points["variant"] == "both", ["workload"]]
    whiskers = both.join(bands, on="workload").dropna()
    overhead_bars(plot, points, short_names(points["workload"]), points["variant"], whiskers)
    published_line(plot, CLAIMS[f"{NAME}/both"].value, "both ≤")
    plot.set_ylabel("overhead against pmp.enforce=false")
    return figure


def _judge_both(claim: Claim, points: pd.DataFrame, varied: pd.DataFrame, by: list[str]) -> Rows:
    """`varied` has the same programs again, at other values of the assumed settings `by`."""
    if not whole(points):
        return []
    agrees = all_hold(claim, points)
    cause = "" if agrees else cause_among(claim, points, {})
    known = varied.dropna(subset="overhead")
    for values, variant in known.groupby(by) if len(known) and not cut_off(points) else ():
        if all_hold(claim, variant) != agrees:
            pairs = zip(by, values, strict=True)
            cause = (
                f"the verdict flips with an assumed value: {variant['experiment'].iloc[0]} gives "
                f"{show_overhead(variant['overhead'].max())} with "
                + " and ".join(f"{key}={show_axis(key, value)}" for key, value in pairs)
            )
            break
    return [claim.row(show_worst(points), agrees, cause)]


def _judge_plain(claim: Claim, points: pd.DataFrame, explain: Callable[[pd.Series], str]) -> Rows:
    if not whole(points):
        return []
    simulated = ", ".join(
        f"{show_overhead(point['overhead'], point['status'])} ({point['workload']})"
        for _, point in points.iterrows()
    )
    if claim.holds(1 + points["overhead"].min()):
        return [claim.row(simulated, True)]
    finished = points[(points["status"] == "ok") & (points["lpmp.faults"] > 0)]
    if finished.empty:
        return [claim.row(simulated, False, "unexplained: no thrashing run finished")]
    return [claim.row(simulated, False, explain(finished.sort_values("overhead").iloc[0]))]


def _cycles_a_fault(point: pd.Series) -> float:
    added = point["phases.run"] * point["overhead"] / (1 + point["overhead"])
    return float(added / point["lpmp.faults"])


def _cost_of_faults(table: pd.DataFrame, point: pd.Series) -> str:
    overhead, cost = CLAIMS[f"{NAME}/plain"].value - 1, _cycles_a_fault(point)
    cause = (
        f"unexplained: {point['workload']} takes {point['lpmp.faults']:,.0f} faults at {cost:,.0f} "
        f"cycles each, and {overhead:,.0%} would need {cost * overhead / point['overhead']:,.0f}"
    )
    hosts = part(table, ON_OPENSBI).dropna(subset="overhead")
    if len(hosts) < 2 or not hosts["lpmp.faults"].all():
        return cause
    lean, opensbi = (_cycles_a_fault(each) for _, each in hosts.iterrows())
    return f"{cause}. In {ON_OPENSBI}, OpenSBI's trap path makes it {opensbi:,.0f} for {lean:,.0f}"


def _diluted(point: pd.Series) -> str:
    faults, cost = point["lpmp.faults"], _cycles_a_fault(point)
    return (
        f"unexplained: it takes {faults:,.0f} faults at {cost:,.0f} cycles each, "
        "and stress-ng's set-up is a large part of so short a run's baseline"
    )


def judge(table: pd.DataFrame) -> Rows:
    points = _points(table)
    rv8, stress_ng = (
        {name: rows[rows["variant"] == name] for name in VARIANTS.values()}
        for rows in (part(points, NAME), points[points["experiment"] != NAME])
    )
    large = rv8["plain"][rv8["plain"]["workload"].isin(LARGE)]
    swap = stress_ng["plain"][stress_ng["plain"]["workload"] == "stress-ng/vm-swap"]
    assumed = ["tlb.superpages", "trap.extra_cycles"]

    def claim(name: str) -> Claim:
        return CLAIMS[f"{NAME}/{name}"]

    return [
        *_judge_both(claim("both"), rv8["both"], part(table, ASSUMPTIONS), assumed),
        *_judge_plain(claim("plain"), large, functools.partial(_cost_of_faults, table)),
        *judge_order(claim("tlb-beats-split"), rv8),
        *_judge_both(
            claim("both-stress-ng"), stress_ng["both"], part(table, REACH), ["param.buffer"]
        ),
        *_judge_plain(claim("plain-swap"), swap, _diluted),
        *judge_order(claim("split-beats-tlb"), stress_ng),
    ]
