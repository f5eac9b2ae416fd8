"""A result store as a table, with a row for each point."""

from pathlib import Path
from typing import Any

import pandas as pd

from teesim.result import Result
from teesim.settings.declarations import SETTINGS, show
from teesim.store import StoredPoint, open_store

FIELDS = ("status", "reason", "exit_code", "cycles", "instructions", "seconds")


def _finished(result: Result) -> bool:
    return result.status == "ok" and result.exit_code == 0


def _excess(value: float | None, base: float | None) -> float | None:
    return value / base - 1 if value is not None and base else None


def _overheads(metric: str | None, result: Result, baseline: Result) -> dict[str, Any]:
    """A failed run or program has no overhead. A run at a limit has a lower bound."""
    if not (_finished(baseline) and (_finished(result) or result.status == "limit")):
        return {}
    compared = (
        each.metrics.get(metric) if metric else each.phases["run"] for each in (result, baseline)
    )
    return {
        "overhead": _excess(*compared),
        "overhead_total": _excess(result.cycles, baseline.cycles),
    }


def _why_no_overhead(metric: str | None, result: Result, baseline: Result) -> str | None:
    """For a run whose own result does not show why."""
    if not _finished(result):
        return None
    if not _finished(baseline):
        return (
            f"its baseline did not finish: {baseline.reason or f'exit code {baseline.exit_code}'}"
        )
    if metric and not (metric in result.metrics and metric in baseline.metrics):
        return f"no metric {metric} was reported"
    return None


def _row(point: StoredPoint, result: Result | None, baseline: Result | None) -> dict[str, Any]:
    axes = {
        key: show(key, value) if isinstance(value, list) else value
        for key, value in point.axes.items()
    }
    row = {"experiment": point.experiment, **axes, **dict.fromkeys(FIELDS)}
    if point.baseline_key:
        row |= {"overhead": None, "overhead_total": None}
    if not result:
        return row | {"status": "error", "reason": point.failure or "not run yet"}
    row |= {field: getattr(result, field) for field in FIELDS}
    if baseline:
        row |= _overheads(point.metric, result, baseline)
        row["reason"] = row["reason"] or _why_no_overhead(point.metric, result, baseline)
    row["reason"] = row["reason"] or point.failure
    row |= {f"phases.{name}": cycles for name, cycles in result.phases.items()}
    row |= {f"breakdown.{name}": cycles for name, cycles in result.breakdown.items()}
    row |= {f"owners.{name}": cycles for name, cycles in result.owners.items()}
    row |= result.counters | {"host_seconds": result.host_seconds, "key": point.key}
    return row | {name: value for name, value in result.metrics.items() if name not in row}


def read_table(folder: Path) -> pd.DataFrame:
    with open_store(folder) as store:
        rows = [
            _row(point, store.result(point.key), store.result(point.baseline_key))
            for point in store.points()
        ]
    table = pd.DataFrame(rows)
    first = ["experiment", *axes_of(table)]
    table = table.reindex(columns=first + [column for column in table if column not in first])
    types = {"exit_code": "Int64", "overhead": "float", "overhead_total": "float"}
    return table.astype({column: kind for column, kind in types.items() if column in table})


def host_failures(folder: Path) -> list[str]:
    with open_store(folder) as store:
        return [point.failure for point in store.points() if point.failure]


def axes_of(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column in SETTINGS]


def part(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """One experiment's rows, without the axes of the others."""
    rows = table[table["experiment"] == experiment]
    return rows.drop(columns=[axis for axis in axes_of(rows) if rows[axis].isna().all()])


def show_axis(key: str, value: Any) -> str:
    return value if isinstance(value, str) else "" if pd.isna(value) else show(key, value)


def show_overhead(overhead: float, status: str = "ok") -> str:
    """A percentage, or from twice the baseline's time, a factor."""
    if pd.isna(overhead):
        return ""
    text = f"{overhead + 1:.1f}×" if overhead >= 1 else f"{overhead:z.2%}"
    return f"≥ {text}" if status == "limit" else text


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """The columns worth a first look, as text."""
    shown = {axis: [show_axis(axis, value) for value in table[axis]] for axis in axes_of(table)}
    shown["status"] = list(table["status"])
    ran = table["status"] != "unsupported"
    for column in ("cycles", "lpmp.faults", "exit_code"):
        if column in table and (counts := table[column].where(ran)).any():
            shown[column] = ["" if pd.isna(count) else f"{count:,.0f}" for count in counts]
    if "overhead" in table:
        shown["overhead"] = list(map(show_overhead, table["overhead"], table["status"]))
    if table["reason"].notna().any():
        shown["reason"] = list(table["reason"].fillna(""))
    return pd.DataFrame(shown)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def inert(cell: Any) -> Any:
        formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if formula else cell

    table.astype(object).map(inert).convert_dtypes().to_csv(path, index=False)
