"""Sets each published measurement beside its simulated value."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from teesim.common.reading import read_toml
from teesim.common.sources import catalogue
from teesim.experiments.experiment import load_experiment

# A time above an L1 hit that is this small is noise, and has no relative error.
LEAST_NANOSECONDS = 1


@dataclass(frozen=True)
class Series:
    """measurements.toml explains the fields."""

    name: str
    experiment: str
    unit: str
    source: str
    points: dict[str, float]
    where: dict[str, str] = field(default_factory=dict)
    metric: str = ""
    fitted: list[str] = field(default_factory=list)
    target: str = ""
    note: str = ""
    upper_bound: bool = False

    @property
    def figure(self) -> str:
        return self.experiment.partition(".")[0]

    @property
    def platform(self) -> str:
        if "platform" in self.where:
            return self.where["platform"]
        experiment = load_experiment(catalogue("configs/experiments")[self.experiment])
        return str(experiment.values_of("platform")[0])


SERIES = {
    entry["name"]: Series(**entry)
    for entry in read_toml(Path(__file__).with_name("measurements.toml"))["series"]
}


def _simulated(series: Series, key: str, table: pd.DataFrame) -> float | None:
    """None unless the point ran to a good end."""
    wanted: dict[str, Any] = {"experiment": series.experiment, "status": "ok", "exit_code": 0}
    wanted |= series.where | ({} if series.metric else {"workload": key})
    column = series.metric.format(key) or "phases.run"
    if not {column, *wanted} <= set(table.columns):
        return None
    rows = table[table[list(wanted)].eq(pd.Series(wanted)).all(axis=1)].dropna(subset=column)
    if rows.empty:
        return None
    row = rows.iloc[0]
    hertz = row["cycles"] / row["seconds"]
    factor = {"cycles": 1, "s": 1 / hertz, "ns": 1e9 / hertz, "MB/s": hertz / 1e9}[series.unit]
    return float(row[column] * factor)


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    for series in SERIES.values():
        for key, measured in series.points.items():
            if (simulated := _simulated(series, key, table)) is None:
                continue
            noise = series.unit == "ns" and measured < LEAST_NANOSECONDS
            error = None if noise or series.upper_bound else simulated / measured - 1
            role = [key in series.fitted, series.target, series.figure]
            yield [series.name, key, measured, simulated, error, *role]


def compare(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each measurement that `table`, of a reproduction, has simulated."""
    columns = ["series", "point", "measured", "simulated", "error", "fitted", "target", "figure"]
    return pd.DataFrame(_rows(table), columns=columns).astype({"error": float, "fitted": bool})


def as_text(points: pd.DataFrame) -> pd.DataFrame:
    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:z.2f}"

    return pd.DataFrame(
        {
            "series": points["series"],
            "point": points["point"],
            "unit": [SERIES[name].unit for name in points["series"]],
            "silicon": [f"{value:,g}" for value in points["measured"]],
            "simulated": points["simulated"].map(number),
            "error": ["" if pd.isna(error) else f"{error:+z.1%}" for error in points["error"]],
            "fitted": ["fitted" if fitted else "" for fitted in points["fitted"]],
        }
    )
