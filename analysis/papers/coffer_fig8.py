"""COFFER's Figure 8: LPMP's two optimisations under the worst fragmentation."""

import statistics

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims import published
from teesim.analysis.figures import grouped_bars, label_above, new_figure, overhead_scale
from teesim.analysis.table import part, show_overhead

NAME = "coffer/fig8"
ASSUMPTIONS = f"{NAME}.assumptions"
# By lpmp.flush and lpmp.split.
VARIANTS = {
    ("all", False): "plain",
    ("all", True): "split",
    ("page", False): "TLB",
    ("page", True): "both",
}
# The programs that the paper's §VII-E names as having large memory.
LARGE = ["rv8/aes", "rv8/norx", "rv8/qsort"]
CLAIMS = published("coffer")


def _points(table: pd.DataFrame) -> pd.DataFrame:
    rows = part(table, NAME)
    keys = zip(rows["lpmp.flush"], rows["lpmp.split"], strict=True)
    return rows.assign(variant=[VARIANTS[key] for key in keys])


def grid(table: pd.DataFrame) -> pd.DataFrame:
    points = _points(table)
    cells = [
        show_overhead(overhead, status) or status
        for overhead, status in zip(points["overhead"], points["status"], strict=True)
    ]
    wide = points.assign(cell=cells).pivot(index="workload", columns="variant", values="cell")
    workloads, variants = points["workload"].unique(), points["variant"].unique()
    return wide.reindex(index=workloads, columns=variants).reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    points = _points(table)
    figure, plot = new_figure(
        "COFFER, Figure 8: LPMP's overhead when no two chunks are adjacent (TOR only)",
        f"{note} Whiskers span what the preset only assumes: megapages in the TLB, and trap costs.",
    )
    bars = pd.DataFrame(
        {
            "group": points["workload"].str.removeprefix("rv8/").str.rpartition("/")[2],
            "series": points["variant"],
            "height": 100 * points["overhead"],
            "status": points["status"],
        }
    )
    positions = grouped_bars(plot, bars)
    bands = (
        100 * part(table, ASSUMPTIONS).groupby("workload")["overhead"].agg(["min", "max"])
    ).dropna()
    for position, (_, point) in zip(positions, points.iterrows(), strict=True):
        top = max(100 * point["overhead"], 0)
        if point["variant"] == "both" and point["workload"] in bands.index:
            low, high = bands.loc[point["workload"]]
            plot.plot([position] * 2, [low, high], color="black", linewidth=1, marker="_")
            top = max(top, high)
        label_above(plot, show_overhead(point["overhead"], point["status"]), position, top)

    bound = 100 * CLAIMS[f"{NAME}/both"].value
    plot.axhline(bound, color="#444444", linestyle="--", linewidth=1)
    where = plot.get_yaxis_transform()
    plot.text(
        1,
        bound,
        f"published: both ≤ {bound:g}%",
        transform=where,
        ha="right",
        va="bottom",
        fontsize=8,
    )
    plot.set_ylabel("overhead against pmp.enforce=false")
    overhead_scale(plot, bars["height"])
    return figure


def _cut_off(points: pd.DataFrame) -> bool:
    return bool((points["status"] == "limit").any())


def _judge_both(points: pd.DataFrame, assumptions: pd.DataFrame) -> dict[str, str]:
    claim = CLAIMS[f"{NAME}/both"]
    worst = points.sort_values("overhead").iloc[-1]
    agrees = claim.holds(worst["overhead"], _cut_off(points))
    cause = "unexplained: a run was cut off at a limit" if _cut_off(points) else ""
    for (superpages, extra), variant in assumptions.groupby(
        ["tlb.superpages", "trap.extra_cycles"]
    ):
        if not cause and claim.holds(variant["overhead"].max(), _cut_off(variant)) != agrees:
            cause = (
                f"the verdict flips with an assumed value: {ASSUMPTIONS} gives "
                f"{show_overhead(variant['overhead'].max())} with "
                f"tlb.superpages={str(superpages).lower()} and trap.extra_cycles={extra:g}"
            )
    simulated = show_overhead(worst["overhead"], worst["status"])
    return claim.row(f"{simulated} at worst ({worst['workload']})", agrees, cause)


def _judge_plain(points: pd.DataFrame) -> dict[str, str]:
    claim = CLAIMS[f"{NAME}/plain"]
    agrees = claim.holds(1 + points["overhead"].min())
    simulated = ", ".join(
        f"{show_overhead(point['overhead'], point['status'])} ({point['workload']})"
        for _, point in points.iterrows()
    )
    finished = points[(points["status"] == "ok") & (points["lpmp.faults"] > 0)]
    if agrees or finished.empty:
        return claim.row(
            simulated, agrees, "" if agrees else "unexplained: no thrashing run finished"
        )
    point = finished.sort_values("overhead").iloc[0]
    baseline = point["phases.run"] / (1 + point["overhead"])
    cost, needed = (
        excess * baseline / point["lpmp.faults"] for excess in (point["overhead"], claim.value - 1)
    )
    cause = (
        f"unexplained: {point['workload']} takes {point['lpmp.faults']:,.0f} faults at {cost:,.0f} "
        f"cycles each in our lean monitor, and {claim.value}× would need {needed:,.0f} cycles "
        "a fault in the paper's, which is built on OpenSBI"
    )
    return claim.row(simulated, agrees, cause)


def _judge_order(tlb: pd.DataFrame, split: pd.DataFrame) -> dict[str, str]:
    claim = CLAIMS[f"{NAME}/tlb-beats-split"]
    means = {
        name: statistics.geometric_mean(1 + points["overhead"]) - 1
        for name, points in (("TLB", tlb), ("split", split))
    }
    shown = [
        f"{name} {show_overhead(means[name], 'limit' if _cut_off(points) else 'ok')}"
        for name, points in (("TLB", tlb), ("split", split))
    ]
    return claim.row(f"{', '.join(shown)} (geometric means)", claim.holds(means, _cut_off(tlb)))


def judge(table: pd.DataFrame) -> list[dict[str, str]]:
    """A claim is left out unless every point that it rests on has an overhead."""
    points = _points(table)
    both, plain, tlb, split = (
        points[points["variant"] == name] for name in ("both", "plain", "TLB", "split")
    )
    large = plain[plain["workload"].isin(LARGE)]

    def whole(*parts: pd.DataFrame) -> bool:
        return all(len(rows) and rows["overhead"].notna().all() for rows in parts)

    rows = []
    if whole(both):
        rows.append(_judge_both(both, part(table, ASSUMPTIONS).dropna(subset="overhead")))
    if whole(large):
        rows.append(_judge_plain(large))
    if whole(tlb, split):
        rows.append(_judge_order(tlb, split))
    return rows
