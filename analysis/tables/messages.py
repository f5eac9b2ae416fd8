"""Tables of the workloads in which enclaves communicate."""

from collections.abc import Sequence

import pandas as pd

from teesim.analysis.tables.text import show_axis

MECHANISM, SIZE, PARTIES = "comm.mechanism", "comm.size", "comm.parties"
TRANSFER, END_TO_END = "transfer_cycles", "end_to_end_cycles"


def points_of(table: pd.DataFrame, *experiments: str) -> pd.DataFrame:
    """With both metrics, which only a point whose every message was verified has."""
    points = table[table["experiment"].isin(experiments)]
    verified = (points["status"] == "ok") & points["exit_code"].eq(0).fillna(False)
    names = [TRANSFER, END_TO_END]
    metrics = points.reindex(columns=names)
    return points.assign(**{name: metrics[name].where(verified) for name in names})


def series_of(points: pd.DataFrame) -> pd.Series:
    return points[MECHANISM] + " (" + points["tee"] + ")" if "tee" in points else points[MECHANISM]


def cycles_grid(points: pd.DataFrame, rows: Sequence[str], metric: str) -> pd.DataFrame:
    """A column for each mechanism. Where a point has no value, its status says why."""
    cells: dict[tuple[object, ...], dict[str, str]] = {}
    ordered = points.assign(series=series_of(points)).sort_values(list(rows), kind="stable")
    for _, point in ordered.iterrows():
        labels = {axis: show_axis(axis, point[axis]) for axis in rows}
        missing = "failed" if point["status"] == "ok" else point["status"]
        cell = missing if pd.isna(point[metric]) else f"{point[metric]:,.0f}"
        cells.setdefault(tuple(labels.values()), labels)[point["series"]] = cell
    return pd.DataFrame(list(cells.values())).fillna("")
