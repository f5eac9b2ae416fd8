"""Silicon's part of accuracy.md."""

from typing import Any

import pandas as pd

from teesim.analysis.validation.silicon.measurements import SERIES, as_text, compare

KINDS = {
    "validation/pipeline": "arithmetic",
    "validation/latency": "caches",
    "validation/bandwidth": "bandwidth",
    "validation/rv8": "programs",
    "validation/traps": "traps",
}


def _errors(points: pd.DataFrame) -> list[list[str]]:
    def summary(errors: pd.Series) -> str:
        return f"{errors.mean():.1%} ({len(errors)})" if len(errors) else ""

    points = points.dropna(subset="error")
    groups = [*points.groupby("series", sort=False), ("**All**", points)]
    return [
        [
            str(name),
            *(summary(rows["error"][rows["fitted"] == used].abs()) for used in (False, True)),
        ]
        for name, rows in groups
    ]


def errors(table: pd.DataFrame) -> pd.DataFrame:
    """Each point's platform, kind of cost and error, and whether a fit used it."""
    points = compare(table)
    platforms = [SERIES[name].platform for name in points["series"]]
    return points.assign(platform=platforms, kind=points["figure"].map(KINDS))


def section(table: pd.DataFrame) -> dict[str, Any]:
    points = compare(table)
    groups = as_text(points).groupby("series", sort=False)
    return {
        "errors": _errors(points),
        "series": [(SERIES[str(name)], rows) for name, rows in groups],
    }
