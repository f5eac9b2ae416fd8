"""COFFER's Figure 8: LPMP's two optimisations under the worst fragmentation."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import Claim, sentences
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
STRESS_NG = [f"{NAME}.write64", f"{NAME}.swap"]
REACH, L2TLB = f"{NAME}.reach", f"{NAME}.l2tlb"
UNLIMITED, HANDLERS = f"{NAME}.unlimited.linux", f"{NAME}.handlers.linux"
# The experiments that run both optimisations again, and the assumed values that each varies.
ASSUMED = {
    ASSUMPTIONS: ["tlb.superpages", "trap.extra_cycles"],
    L2TLB: ["l2tlb.superpages", "l2tlb.verdicts"],
    REACH: ["param.buffer"],
}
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
    figure, plot = new_figure(
        "COFFER, Figure 8: LPMP's overhead when no two chunks are adjacent (TOR only)",
        f"{note} Whiskers span what the preset only assumes: megapages in the TLB and trap costs "
        "for RV8, and what the second-level TLB holds for vm-swap.",
    )
    both = points[points["variant"] == "both"]
    varied = table[table["experiment"].isin([ASSUMPTIONS, L2TLB])].dropna(subset="overhead")
    spanned = pd.concat([varied, both[both["workload"].isin(varied["workload"])]])
    bands = spanned.groupby("workload")["overhead"].agg(["min", "max"])
    whiskers = both[["workload"]].join(bands, on="workload").dropna()
    overhead_bars(plot, points, short_names(points["workload"]), points["variant"], whiskers)
    published_line(plot, CLAIMS[f"{NAME}/both"].value, "both ≤")
    plot.set_ylabel("overhead against pmp.enforce=false")
    return figure


def _flips(claim: Claim, table: pd.DataFrame, points: pd.DataFrame) -> Iterator[str]:
    """Each assumed value at which those of `points` that ran again give the other verdict."""
    for experiment, keys in ASSUMED.items():
        again = part(table, experiment).dropna(subset="overhead")
        again = again[again["workload"].isin(points["workload"])] if len(again) else again
        for values, variant in again.groupby(keys) if len(again) else ():
            others = points[~points["workload"].isin(variant["workload"])]
            if all_hold(claim, pd.concat([variant, others])) != all_hold(claim, points):
                pairs = zip(keys, values, strict=True)
                yield (
                    f"{experiment} gives {show_overhead(variant['overhead'].max())} with "
                    + " and ".join(f"{key}={show_axis(key, value)}" for key, value in pairs)
                )
                break


def _judge_both(claim: Claim, table: pd.DataFrame, points: pd.DataFrame) -> Rows:
    if not whole(points):
        return []
    agrees = all_hold(claim, points)
    cause = "" if agrees else cause_among(claim, points, {})
    if not cut_off(points) and (flips := "; ".join(_flips(claim, table, points))):
        cause = f"the verdict flips with an assumed value: {flips}"
    return [claim.row(show_worst(points), agrees, cause)]


def _cycles_a_fault(point: pd.Series) -> float:
    added = point["phases.run"] * point["overhead"] / (1 + point["overhead"])
    return float(added / point["lpmp.faults"])


def _faulted(points: pd.DataFrame) -> pd.DataFrame:
    """Those that ran to their end."""
    known = points.dropna(subset="overhead")
    return known[(known["status"] == "ok") & (known["lpmp.faults"] > 0)] if len(known) else known


def _cost_of_faults(claim: Claim, table: pd.DataFrame, points: pd.DataFrame) -> str:
    finished = pd.concat([_faulted(points), _faulted(part(table, UNLIMITED))])
    if finished.empty:
        return "unexplained: no thrashing run finished"
    point = finished.sort_values("overhead").iloc[0]
    overhead, cost = claim.value - 1, _cycles_a_fault(point)
    handlers = ", ".join(
        f"{_cycles_a_fault(each):,.0f} ({each['lpmp.handler']}, {each['host']})"
        for _, each in _faulted(part(table, HANDLERS)).iterrows()
    )
    return sentences(
        f"unexplained: run to its end, {point['workload']} gives "
        f"{show_overhead(point['overhead'])} with {point['lpmp.faults']:,.0f} faults at "
        f"{cost:,.0f} cycles each, and {overhead:,.0%} "
        f"would need {cost * overhead / point['overhead']:,.0f}",
        handlers and f"In {HANDLERS} a fault takes {handlers}",
    )


def _judge_plain(claim: Claim, points: pd.DataFrame, cause: str) -> Rows:
    if not whole(points):
        return []
    simulated = ", ".join(
        f"{show_overhead(point['overhead'], point['status'])} ({point['workload']})"
        for _, point in points.iterrows()
    )
    agrees = claim.holds(1 + points["overhead"].min())
    return [claim.row(simulated, agrees, "" if agrees else cause)]


def judge(table: pd.DataFrame) -> Rows:
    points = _points(table)
    rv8, stress_ng = (
        {name: rows[rows["variant"] == name] for name in VARIANTS.values()}
        for rows in (part(points, NAME), points[points["experiment"] != NAME])
    )
    large = rv8["plain"][rv8["plain"]["workload"].isin(LARGE)]
    swap = stress_ng["plain"][stress_ng["plain"]["workload"] == "stress-ng/vm-swap"]

    def claim(name: str) -> Claim:
        return CLAIMS[f"{NAME}/{name}"]

    return [
        *_judge_both(claim("both"), table, rv8["both"]),
        *_judge_plain(claim("plain"), large, _cost_of_faults(claim("plain"), table, large)),
        *judge_order(claim("tlb-beats-split"), rv8),
        *_judge_both(claim("both-stress-ng"), table, stress_ng["both"]),
        *_judge_plain(claim("plain-swap"), swap, cause_among(claim("plain-swap"), swap, {})),
        *judge_order(claim("split-beats-tlb"), stress_ng),
    ]
