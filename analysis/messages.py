"""Tables, curves and verdicts for the workloads in which enclaves communicate."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from teesim.analysis.claims import Claim
from teesim.analysis.figures import COLOURS
from teesim.analysis.judging import Rows
from teesim.analysis.table import show_axis

MECHANISM, SIZE, PARTIES = "comm.mechanism", "comm.size", "comm.parties"
TRANSFER, END_TO_END = "transfer_cycles", "end_to_end_cycles"
COLOUR = dict(zip(["shared", "remap", "copy", "copy-encrypt"], COLOURS, strict=False))


def points_of(table: pd.DataFrame, *experiments: str) -> pd.DataFrame:
    """With both metrics, which only a point whose every message was verified has."""
    points = table[table["experiment"].isin(experiments)]
    verified = (points["status"] == "ok") & points["exit_code"].eq(0).fillna(False)
    names = [TRANSFER, END_TO_END]
    metrics = points.reindex(columns=names)
    return points.assign(**{name: metrics[name].where(verified) for name in names})


def _series(points: pd.DataFrame) -> pd.Series:
    return points[MECHANISM] + " (" + points["tee"] + ")" if "tee" in points else points[MECHANISM]


def cycles_grid(points: pd.DataFrame, rows: Sequence[str], metric: str) -> pd.DataFrame:
    """A column for each mechanism. Where a point has no value, its status says why."""
    cells: dict[tuple[object, ...], dict[str, str]] = {}
    ordered = points.assign(series=_series(points)).sort_values(list(rows), kind="stable")
    for _, point in ordered.iterrows():
        labels = {axis: show_axis(axis, point[axis]) for axis in rows}
        missing = "failed" if point["status"] == "ok" else point["status"]
        cell = missing if pd.isna(point[metric]) else f"{point[metric]:,.0f}"
        cells.setdefault(tuple(labels.values()), labels)[point["series"]] = cell
    return pd.DataFrame(list(cells.values())).fillna("")


def curves(plot: Axes, points: pd.DataFrame, axis: str, metric: str) -> None:
    """On logarithmic scales. A cross marks where a design first refuses."""
    for name, tried in points.groupby(_series(points), sort=False):
        ran = tried.dropna(subset=metric).sort_values(axis)
        elasticlave = str(name).endswith("(keystone)")
        colour = COLOURS[5] if elasticlave else COLOUR[tried[MECHANISM].iloc[0]]
        plot.plot(ran[axis], ran[metric], marker="o", markersize=4, color=colour, label=name)
        refused = tried[axis][tried["status"] == "unsupported"]
        if len(ran) and len(refused):
            plot.plot(refused.min(), ran[metric].iloc[-1], "x", color=colour)
    keys, _ = plot.get_legend_handles_labels()
    if (points["status"] == "unsupported").any():
        keys.append(Line2D([], [], color="#444444", marker="x", linestyle="", label="refused"))
    if points[metric].notna().any():
        plot.set(xscale="log", yscale="log")
        plot.legend(handles=keys, frameon=False, fontsize=8)
    ticks = sorted(set(points[axis]))
    plot.set_xticks(ticks, [show_axis(axis, tick) for tick in ticks], fontsize=8)
    plot.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    plot.tick_params(axis="x", rotation=45 if axis == SIZE else 0)
    plot.set(xlabel=axis, ylabel=metric)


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
    return most, set(_series(ran[ran[PARTIES] == most])) <= set(_series(refused))


def judge_capacity(table: pd.DataFrame, figure: str, claims: dict[str, Claim]) -> Rows:
    """Of Dep-TEE, and of the baseline that goes furthest."""
    rows = []
    most, exact = most_parties(points_of(table, figure))
    claim = claims[f"{figure}/most"]
    if most and (exact or claim.holds(most)):
        rows.append(claim.row(f"{'' if exact else '≥ '}{most}", claim.holds(most)))
    most, exact = most_parties(points_of(table, f"{figure}.baselines", f"{figure}.elasticlave"))
    if most and exact:
        claim, packed = claims[f"{figure}/baselines"], f"{figure}.two-per-pool"
        more, bounded = most_parties(points_of(table, packed))
        explained = not claim.holds(most) and claim.holds(more, not bounded)
        cause = f"each enclave has a pool of its own: with two in each, {packed} gives {more}"
        rows.append(claim.row(f"past {most}", claim.holds(most), cause if explained else ""))
    return rows
