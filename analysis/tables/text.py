"""A table's values as text, for a terminal, a report or a CSV file."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from teesim.analysis.tables import overheads
from teesim.analysis.tables.points import INTERVAL, axes_of, is_overhead, rests_on_one_placement
from teesim.common.text import printable
from teesim.settings.declarations import show
from teesim.settings.metrics import RUN_PHASE


def show_axis(key: str, value: Any) -> str:
    return value if isinstance(value, str) else "" if pd.isna(value) else show(key, value)


def shown_values(table: pd.DataFrame, axis: str) -> list[str]:
    codes, values = pd.factorize(table[axis], use_na_sentinel=False)
    texts = [show_axis(axis, value) for value in values.tolist()]
    return [texts[code] for code in codes]


def show_value(column: str, value: float) -> str:
    if is_overhead(column) or pd.isna(value):
        return show_overhead(value)
    return f"{value:,.0f}" if value % 1 == 0 or abs(value) >= 1000 else f"{value:.4g}"


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    """Two significant digits, and none finer than a tenth of a percent."""
    place = max(math.floor(math.log10(abs(100 * share) or 1)) - 1, -1)
    rounded = rounding(round(100 * share / 10**place, 6)) * 10**place
    return f"{rounded:z,.{int(0 < abs(rounded) < 10)}f}%"


def show_overhead(overhead: float, status: str = "ok") -> str:
    """Always a percentage, and 0% within the noise. A lower bound is rounded down."""
    if pd.isna(overhead):
        return ""
    if status == "limit":
        return f"≥ {percent(overhead, math.floor)}"
    return percent(overhead if abs(overhead) >= overheads.NOISE else 0)


def show_mean(column: str, mean: float, width: float, status: str) -> str:
    """With half of its interval's `width`, if it has one."""
    if is_overhead(column):
        shown, spread = show_overhead(mean, status), partial(percent, rounding=math.ceil)
    else:
        shown, spread = show_value(column, mean), partial(show_value, column)
    return shown if pd.isna(mean) or pd.isna(width) else f"{shown} ± {spread(width)}"


def show_overheads(points: pd.DataFrame) -> list[str]:
    """Where a point has none, its status or its reason says why."""
    columns = points.reindex(columns=["overhead", "overhead" + INTERVAL, "status"])
    return [
        show_mean("overhead", mean, width, status) or ("no value" if status == "ok" else status)
        for mean, width, status in columns.itertuples(index=False)
    ]


def overhead_grid(points: pd.DataFrame, rows: list[str], columns: str) -> pd.DataFrame:
    """Rows and columns are in the order of the points."""
    cells: dict[tuple[Any, ...], dict[str, str]] = {}
    for (_, point), cell in zip(points.iterrows(), show_overheads(points), strict=True):
        labels = {axis: show_axis(axis, point[axis]) for axis in rows}
        cells.setdefault(tuple(labels.values()), labels)[point[columns]] = cell
    return pd.DataFrame(list(cells.values())).fillna("")


def summary(table: pd.DataFrame, more: Sequence[str] = ()) -> pd.DataFrame:
    """The columns worth a first look, and any `more`, as text."""
    shown = {"id": list(table["id"])}
    shown |= {axis: shown_values(table, axis) for axis in axes_of(table)}
    shown["status"] = list(table["status"])
    ran = table["status"] != "unsupported"
    usual = table.reindex(columns=["cycles", "lpmp.faults", "lpmp.optimal_faults", "exit_code"])
    for column in (*(each for each in usual.columns if usual[each].where(ran).any()), *more):
        if column in table and column not in (*shown, "overhead"):
            shown[column] = [show_value(column, count) for count in table[column].where(ran)]
    if "overhead" in table:
        shown["overhead"] = list(map(show_overhead, table["overhead"], table["status"]))
        if set(table["overhead_of"].dropna()) - {RUN_PHASE}:
            shown["overhead_of"] = list(table["overhead_of"].fillna(""))
    if (drawn := rests_on_one_placement(table)).any():
        shown["placement"] = ["one random" * each for each in drawn]
    if table["reason"].notna().any():
        shown["reason"] = list(table["reason"].fillna(""))
    return pd.DataFrame(shown)


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return printable(f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell)

    texts = table.select_dtypes(exclude="number").astype(object).map(inert)
    return table.assign(**dict(texts)).convert_dtypes().to_csv(index=False)
