"""A result store as a table, with a row for each point."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from teesim.analysis.tables import overheads
from teesim.analysis.tables.costs import costs
from teesim.common.errors import unknown
from teesim.experiments.columns import BASELINE, COUNTER, KNOWN, SHARES
from teesim.jobs.result import Result
from teesim.measure.streams import stdout_hash
from teesim.settings.declarations import OWN_SETTINGS, SETTINGS, show
from teesim.settings.metrics import PREFIX
from teesim.store.database import Store, open_store
from teesim.store.points import StoredPoint, id_of

FIELDS = ("status", "reason", "exit_code", "cycles", "instructions", "seconds")
# By back end, the column of its version. That of the default one is pinned by teesim's own.
_VERSIONS = {
    name: f"{name}_version"
    for name in OWN_SETTINGS["backend"]
    if name != SETTINGS["backend"].default
}
INTERVAL = ".ci95"  # ends the name of the column that holds half of a mean's interval
RANDOM_PLACEMENT = "random_placement"
ONE_PLACEMENT = "A point with fragmented memory rests on one random placement."
# Columns that only some tables have, or that means, searches and figures add.
RESERVED = (
    *(*overheads.COLUMNS, "added_bits", "capacity", "trusted_bytes", "repeats"),
    *("measured", "feasible", "front", "command", RANDOM_PLACEMENT, *_VERSIONS.values()),
)
_RESERVED_GROUPS = re.compile(r"^(baseline|breakdown|owners|optimal_faults|lpmp)\.|\.ci95$")


def _is_placed_at_random(result: Result) -> bool:
    return bool(
        result.settings.get("memory.fragmentation") and result.counters.get("memory.chunks")
    )


def _row(point: StoredPoint, result: Result | None, baseline: Result | None) -> dict[str, Any]:
    axes = {
        key: show(key, value) if isinstance(value, list) else value
        for key, value in point.axes.items()
    }
    row = {"experiment": point.experiment, **axes, "id": id_of(point.key), **dict.fromkeys(FIELDS)}
    if point.baseline_key:
        row |= dict.fromkeys(overheads.COLUMNS)
    if not result:
        return row | {"status": "error", "reason": point.failure or "not run yet"}
    row |= {field: getattr(result, field) for field in FIELDS}
    if baseline:
        row |= overheads.overheads(point, result, baseline)
    row["reason"] = result.reason or row["reason"] or point.failure
    row |= {f"phases.{name}": cycles for name, cycles in result.phases.items()}
    row |= {f"breakdown.{name}": cycles for name, cycles in result.breakdown.items()}
    row |= {f"owners.{name}": cycles for name, cycles in result.owners.items()}
    row |= {f"trusted_bytes.{name}": size for name, size in result.trusted_bytes.items()}
    row |= {f"optimal_faults.{entries}": count for entries, count in result.optimal_faults.items()}
    # One with the name of a setting would be taken for an axis.
    row |= {COUNTER * (name in SETTINGS) + name: n for name, n in result.counters.items()}
    row |= {"host_seconds": result.host_seconds, "key": point.key}
    row["stdout_hash"] = stdout_hash(result)
    versions = result.provenance["versions"]
    row |= {column: versions[name] for name, column in _VERSIONS.items() if name in versions}
    row |= costs(result, baseline)
    row[RANDOM_PLACEMENT] = _is_placed_at_random(result)
    row |= {PREFIX + name: value for name, value in overheads.metrics_of(result).items()}
    compared = overheads.of_baseline(baseline) if baseline else {}
    return row | {BASELINE + name: value for name, value in compared.items()}


def _metric_columns(columns: pd.Index) -> dict[str, str]:
    """A metric goes by its own name, unless that is or could be another column's, in any case."""
    taken = {*(each.lower() for each in columns if not each.startswith(PREFIX)), *RESERVED}

    def is_free(name: str) -> bool:
        return not (name in taken or name in SETTINGS or _RESERVED_GROUPS.search(name))

    names = {
        each: (owner, each.removeprefix(owner + PREFIX))
        for owner in ("", BASELINE)
        for each in columns
        if each.startswith(owner + PREFIX)
    }
    return {
        column: owner + name
        for column, (owner, name) in names.items()
        if is_free(name.removeprefix(PREFIX).lower())
    }


def table_of(store: Store, points: Sequence[StoredPoint]) -> pd.DataFrame:
    baseline = functools.lru_cache(maxsize=1000)(store.result)
    rows = (_row(each, store.result(each.key), baseline(each.baseline_key)) for each in points)
    table = pd.DataFrame(rows) if points else pd.DataFrame(columns=["experiment", *FIELDS])
    table = table.rename(columns=_metric_columns(table.columns))
    first = ["experiment", *axes_of(table)]
    table = table.reindex(columns=first + [column for column in table if column not in first])
    types = {"exit_code": "Int64"} | dict.fromkeys(SHARES, "float")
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


def has_repeats(table: pd.DataFrame) -> bool:
    return "seed" in table and table["seed"].nunique() > 1


def rests_on_one_placement(table: pd.DataFrame) -> pd.Series:
    drawn = table.reindex(columns=[RANDOM_PLACEMENT])[RANDOM_PLACEMENT].eq(True)
    return drawn & (not has_repeats(table))


def is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def part(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """One experiment's rows, without the axes of the others."""
    rows = table[table["experiment"] == experiment]
    return rows.drop(columns=[axis for axis in axes_of(rows) if rows[axis].isna().all()])


def is_overhead(column: str) -> bool:
    return column in SHARES


def column_named(table: pd.DataFrame, name: str) -> str:
    """A numeric one, in any letter case. Until a run has finished, any name will do."""
    numeric = [each for each in table.select_dtypes("number").columns if each not in SETTINGS]
    spellings = (name, name.replace(PREFIX, "", 1), name.removeprefix(COUNTER))
    for fold in (str, str.lower):
        for spelling in spellings:
            if found := [each for each in numeric if fold(each) == fold(spelling)]:
                return found[0]
    if not finished(table).any() or (name.lower() in KNOWN and name.lower() in table):
        return name.lower() if name.lower() in KNOWN else name
    raise unknown("column", name, numeric, "give a numeric one of results.csv")


def measure_of(table: pd.DataFrame, metric: str | None) -> str:
    """The column that a study is about, given its experiment's `metric`."""
    return "overhead" if "overhead" in table else column_named(table, metric or "cycles")


def with_all_phases(points: pd.DataFrame) -> pd.DataFrame:
    """The points, with creation and destruction counted in their overhead."""
    return points.assign(overhead=points["overhead_total"])


def with_both_spans(points: pd.DataFrame) -> pd.DataFrame:
    """Each point twice, with a `span` that says what its overhead is of."""
    both = [points.assign(span="the work"), with_all_phases(points).assign(span="all phases")]
    return pd.concat(both, ignore_index=True)
