"""Where the cycles of two runs differ, or those of two studies, point by point."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from teesim.common.errors import InputError
from teesim.common.reading import read_file
from teesim.common.revision import check_one_revision, revision_of
from teesim.jobs.result import Result
from teesim.settings.declarations import SETTINGS, show
from teesim.store.database import open_store
from teesim.store.points import StoredPoint, id_of
from teesim.store.references import find_run, is_reference

Side = Result | Path  # one run, or the folder of several


def side_of(given: Result | str | Path) -> Side:
    """A result, DIR:ID, what `--json` printed, or a sweep's folder."""
    if isinstance(given, Result):
        return given
    if is_reference(str(given)):
        if not (result := find_run(str(given)).result):
            raise InputError(f"{given} has no result yet; run its sweep again")
        return result
    if (path := Path(given)).is_dir():
        with open_store(path) as store:
            points = store.points()
            return (len(points) == 1 and store.result(points[0].key)) or path
    try:
        return Result.model_validate_json(read_file(path).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path}: not a result ({': '.join(map(str, [*fault['loc'], fault['msg']]))}); "
            "give what `teesim run --json` printed, as UTF-8, or a sweep's folder, or DIR:ID"
        ) from None


def _by_function(result: Result) -> dict[str, int]:
    cycles: Counter[str] = Counter()
    for each in result.profile:
        cycles[f"{each.name} ({each.owner})"] += each.cycles
    return cycles


def _parts(result: Result, profiled: bool) -> dict[str, Mapping[str, float]]:
    return {
        "total": {"cycles": result.cycles, "instructions": result.instructions},
        "phase": result.phases,
        "cause": result.breakdown,
        "owner": result.owners,
        "function": _by_function(result) if profiled else {},
        "metric": result.metrics,
        "counter": result.counters,
    }


def _changes(
    a: Mapping[str, float], b: Mapping[str, float], absent: float = 0
) -> list[tuple[str, float, float]]:
    """The largest first."""
    pairs = [(name, a.get(name, absent), b.get(name, absent)) for name in {**a, **b}]
    changed = (pair for pair in pairs if pair[1] != pair[2])
    return sorted(changed, key=lambda pair: -np.nan_to_num(abs(pair[2] - pair[1])))


def differing_settings(a: Result, b: Result) -> list[tuple[str, str, str]]:
    def text(key: str, result: Result) -> str:
        return "" if result.settings.get(key) is None else show(key, result.settings[key])

    keys = [key for key in a.settings | b.settings if key in SETTINGS]
    rows = [(key, text(key, a), text(key, b)) for key in keys]
    rows += [(name, str(a[name]), str(b[name])) for name in ("status", "exit_code")]
    return [row for row in rows if row[1] != row[2]]


def _check_revisions(a: Result, b: Result) -> None:
    check_one_revision({"A": revision_of(a.provenance), "B": revision_of(b.provenance)})


def compare_runs(a: Result, b: Result) -> pd.DataFrame:
    """A row for the totals, and for each part that differs."""
    _check_revisions(a, b)
    of_a, of_b = (_parts(each, bool(a.profile and b.profile)) for each in (a, b))
    rows = [("total", name, of_a["total"][name], of_b["total"][name]) for name in of_a["total"]]
    for kind in list(of_a)[1:]:
        absent = math.nan if kind == "metric" else 0  # what was not reported is not zero
        rows += [(kind, *change) for change in _changes(of_a[kind], of_b[kind], absent)]
    table = pd.DataFrame(rows, columns=["kind", "name", "a", "b"])
    return table.assign(change=table["b"] - table["a"])


def _label(point: StoredPoint, shared: set[str], named: bool) -> str:
    values = [f"{key}={show(key, point.axes[key])}" for key in sorted(shared & point.axes.keys())]
    return ", ".join([point.experiment] * named + values)


def _pairs(a: list[StoredPoint], b: list[StoredPoint]) -> Iterator[tuple[str, str, str]]:
    """The label and both keys of the points that agree on the axes that both studies have."""
    axes_a, axes_b = ({key for point in side for key in point.axes} for side in (a, b))
    named = any(len({point.experiment for point in side}) > 1 for side in (a, b))
    keys: list[dict[str, str]] = [{}, {}]
    for found, side in zip(keys, (a, b), strict=True):
        for point in side:
            if found.setdefault(_label(point, axes_a & axes_b, named), point.key) != point.key:
                raise InputError(
                    f"only one study has the axes {', '.join(sorted(axes_a ^ axes_b))}; "
                    "compare two of their points, each as DIR:ID"
                )
    return ((label, key, keys[1][label]) for label, key in keys[0].items() if label in keys[1])


def _pair_row(a: Result, b: Result) -> dict[str, Any]:
    _check_revisions(a, b)
    row: dict[str, Any] = {"status_a": a.status, "status_b": b.status, "a": a.cycles, "b": b.cycles}
    row["change"] = b.cycles - a.cycles
    for kind, parts in (("cause", (a.breakdown, b.breakdown)), ("owner", (a.owners, b.owners))):
        name, before, after = next(iter(_changes(*parts)), ("", 0, 0))
        row |= {kind: name, f"{kind}_change": after - before}
    return row


def compare_studies(a: Path, b: Path) -> pd.DataFrame:
    """A row for each point that both have run, with the cause and the owner that changed most."""
    with open_store(a) as one, open_store(b) as other:
        rows = [
            {"point": label, "id_a": id_of(key_a), "id_b": id_of(key_b)} | _pair_row(first, second)
            for label, key_a, key_b in _pairs(one.points(), other.points())
            if (first := one.result(key_a)) and (second := other.result(key_b))
        ]
    if not rows:
        raise InputError(f"{a} and {b} have run no point in common; compare two, each as DIR:ID")
    return pd.DataFrame(rows)


def compare(a: Side, b: Side) -> pd.DataFrame:
    if isinstance(a, Result) and isinstance(b, Result):
        return compare_runs(a, b)
    if isinstance(a, Path) and isinstance(b, Path):
        return compare_studies(a, b)
    folder = a if isinstance(a, Path) else b
    raise InputError(f"{folder} has many points, and the other side is one run; write {folder}:ID")
