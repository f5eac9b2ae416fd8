"""A result store as a table, with a row for each point."""

import functools
import hashlib
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from teesim.analysis.costs import costs
from teesim.display import printable
from teesim.result import Result
from teesim.settings.declarations import SETTINGS, show
from teesim.store import Store, StoredPoint, id_of, open_store

FIELDS = ("status", "reason", "exit_code", "cycles", "instructions", "seconds")


def _finished(result: Result) -> bool:
    return result.status == "ok" and result.exit_code == 0


def _excess(value: float | None, base: float | None) -> float | None:
    return value / base - 1 if value is not None and base else None


def _cpu_times(result: Result) -> dict[str, float]:
    """Empty unless every enclave has had all the time that it needs."""
    if not (_finished(result) and (times := [each.cpu_cycles for each in result.enclaves])):
        return {}
    return {
        "enclaves.mean_cpu_cycles": statistics.fmean(times),
        "enclaves.most_cpu_cycles": max(times),
    }


def _metrics(result: Result) -> dict[str, float]:
    return result.metrics | _cpu_times(result)


def _overheads(metric: str | None, result: Result, baseline: Result) -> dict[str, Any]:
    """A failed run or program has no overhead. A run at a limit has a lower bound."""
    if not (_finished(baseline) and (_finished(result) or result.status == "limit")):
        return {}
    compared = (
        _metrics(each).get(metric) if metric else each.phases["run"] for each in (result, baseline)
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
    if metric and not (metric in _metrics(result) and metric in _metrics(baseline)):
        return f"no metric {metric} was reported"
    return None


def _row(point: StoredPoint, result: Result | None, baseline: Result | None) -> dict[str, Any]:
    axes = {
        key: show(key, value) if isinstance(value, list) else value
        for key, value in point.axes.items()
    }
    row = {"experiment": point.experiment, **axes, "id": id_of(point.key), **dict.fromkeys(FIELDS)}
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
    row |= {f"trusted_bytes.{name}": size for name, size in result.trusted_bytes.items()}
    row |= {f"optimal_faults.{entries}": count for entries, count in result.optimal_faults.items()}
    row |= result.counters | {"host_seconds": result.host_seconds, "key": point.key}
    row["stdout_hash"] = "sha256:" + hashlib.sha256(result.stdout.encode()).hexdigest()[:16]
    if version := result.provenance["versions"].get("gem5"):
        row["gem5_version"] = version
    more = costs(result, baseline) | _metrics(result)
    return row | {name: value for name, value in more.items() if name not in row}


def table_of(store: Store, points: Sequence[StoredPoint]) -> pd.DataFrame:
    baseline = functools.lru_cache(maxsize=1000)(store.result)
    rows = (_row(each, store.result(each.key), baseline(each.baseline_key)) for each in points)
    table = pd.DataFrame(rows) if points else pd.DataFrame(columns=["experiment", *FIELDS])
    first = ["experiment", *axes_of(table)]
    table = table.reindex(columns=first + [column for column in table if column not in first])
    types = {"exit_code": "Int64", "overhead": "float", "overhead_total": "float"}
    typed = table.astype({column: kind for column, kind in types.items() if column in table})
    return typed.copy()  # astype() leaves a block for each column, which pandas then warns of


def read_table(folder: Path) -> pd.DataFrame:
    with open_store(folder) as store:
        return table_of(store, store.points())


def finished(table: pd.DataFrame) -> pd.Series:
    return (table["status"] == "ok") & table["exit_code"].eq(0).fillna(False).astype(bool)


def axes_of(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column in SETTINGS]


def varied_axes(table: pd.DataFrame) -> list[str]:
    """Of axes that move together, only the first."""
    steps: dict[bytes, str] = {}
    for axis in axes_of(table):
        if (codes := pd.factorize(table[axis], use_na_sentinel=False)[0]).any():
            steps.setdefault(codes.tobytes(), axis)
    return list(steps.values())


def is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def part(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """One experiment's rows, without the axes of the others."""
    rows = table[table["experiment"] == experiment]
    return rows.drop(columns=[axis for axis in axes_of(rows) if rows[axis].isna().all()])


def show_axis(key: str, value: Any) -> str:
    return value if isinstance(value, str) else "" if pd.isna(value) else show(key, value)


def shown_values(table: pd.DataFrame, axis: str) -> list[str]:
    codes, values = pd.factorize(table[axis], use_na_sentinel=False)
    texts = [show_axis(axis, value) for value in values.tolist()]
    return [texts[code] for code in codes]


def show_value(column: str, value: float) -> str:
    if column.startswith("overhead") or pd.isna(value):
        return show_overhead(value)
    return f"{value:,.0f}" if value % 1 == 0 or abs(value) >= 1000 else f"{value:.4g}"


def show_overhead(overhead: float, status: str = "ok") -> str:
    """A percentage, or from twice the baseline's time, a factor."""
    if pd.isna(overhead):
        return ""
    text = f"{overhead + 1:.1f}×" if overhead >= 1 else f"{overhead:z.2%}"
    return f"≥ {text}" if status == "limit" else text


def show_overheads(points: pd.DataFrame) -> list[str]:
    """Where a point has none, its status says why."""
    pairs = zip(points["overhead"], points["status"], strict=True)
    return [
        show_overhead(overhead, status) or ("failed" if status == "ok" else status)
        for overhead, status in pairs
    ]


def overhead_grid(points: pd.DataFrame, rows: list[str], columns: str) -> pd.DataFrame:
    """Rows and columns are in the order of the points."""
    cells: dict[tuple[Any, ...], dict[str, str]] = {}
    for (_, point), cell in zip(points.iterrows(), show_overheads(points), strict=True):
        labels = {axis: show_axis(axis, point[axis]) for axis in rows}
        cells.setdefault(tuple(labels.values()), labels)[point[columns]] = cell
    return pd.DataFrame(list(cells.values())).fillna("")


def with_all_phases(points: pd.DataFrame) -> pd.DataFrame:
    """The points, with creation and destruction counted in their overhead."""
    return points.assign(overhead=points["overhead_total"])


def with_both_spans(points: pd.DataFrame) -> pd.DataFrame:
    """Each point twice, with a `span` that says what its overhead is of."""
    both = [points.assign(span="the work"), with_all_phases(points).assign(span="all phases")]
    return pd.concat(both, ignore_index=True)


def summary(table: pd.DataFrame, more: Sequence[str] = ()) -> pd.DataFrame:
    """The columns worth a first look, and any `more`, as text."""
    shown = {"id": list(table["id"])}
    shown |= {axis: shown_values(table, axis) for axis in axes_of(table)}
    shown["status"] = list(table["status"])
    ran = table["status"] != "unsupported"
    for column in ("cycles", "lpmp.faults", "lpmp.optimal_faults", "exit_code", *more):
        if column in table and column not in shown and (counts := table[column].where(ran)).any():
            shown[column] = [show_value(column, count) for count in counts]
    if "overhead" in table:
        shown["overhead"] = list(map(show_overhead, table["overhead"], table["status"]))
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
