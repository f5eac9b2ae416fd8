"""Sets what each point gave on Spike beside what it gave on the RTL."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from teesim.analysis.tables.points import axes_of, finished, part

PREFIX = "validation/rtl-"
UNSEEN = f"{PREFIX}programs"  # the others serve to calibrate the presets
BASELINE = "none"
COLUMNS = [
    "figure",
    "platform",
    "kind",
    "point",
    "tee",
    "rtl",
    "spike",
    "rtl_faults",
    "spike_faults",
]


def _pairs(points: pd.DataFrame) -> Iterator[tuple[pd.Series, pd.Series]]:
    others = [axis for axis in axes_of(points) if axis != "backend"]
    for _, rows in points[finished(points)].groupby(others, sort=False):
        sides = {row["backend"]: row for _, row in rows.iterrows()}
        if sides.keys() >= {"rtl", "spike"}:
            yield sides["rtl"], sides["spike"]


def _rows(experiment: str, points: pd.DataFrame) -> Iterator[list[Any]]:
    """A run is one program, or it prints a metric KIND/NAME for each of its kernels."""
    naming = [axis for axis in axes_of(points) if axis not in ("backend", "platform", "tee")]
    naming = [axis for axis in naming if axis != "memory.fragmentation"]
    for rtl, spike in _pairs(points):
        place = [experiment.partition(".")[0], rtl["platform"]]
        kernels = [
            name for name in rtl.dropna().index.intersection(spike.dropna().index) if "/" in name
        ]
        for name in kernels:
            yield [*place, *name.split("/", 1), "", rtl[name], spike[name], None, None]
        if not kernels:
            name = " ".join(str(rtl[axis]) for axis in naming)
            counts = [
                side.get(column) for column in ("cycles", "lpmp.faults") for side in (rtl, spike)
            ]
            yield [*place, "programs", name, rtl.get("tee", ""), *counts]


def compare(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each program and kernel that has run to a good end on both sides."""
    names = [name for name in table["experiment"].unique() if name.startswith(PREFIX)]
    rows = [row for name in names for row in _rows(name, part(table, name))]
    pairs = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[-4:], float))
    return pairs.assign(error=pairs["spike"] / pairs["rtl"] - 1, fitted=pairs["figure"] != UNSEEN)


def overheads(pairs: pd.DataFrame) -> pd.DataFrame:
    """Of each design over the baseline, with the share of its tolerance that the difference takes:
    a tenth of the RTL's overhead, or one point."""
    bare = pairs["tee"] == BASELINE
    both = pairs[~bare].merge(
        pairs[bare], on=["figure", "platform", "point"], suffixes=("", "_bare")
    )
    rtl, spike = (both[side] / both[f"{side}_bare"] - 1 for side in ("rtl", "spike"))
    used = (spike - rtl).abs() / (rtl.abs() / 10).clip(lower=0.01)
    return both[["platform", "point", "tee"]].assign(rtl=rtl, spike=spike, used=used)


def as_text(pairs: pd.DataFrame) -> pd.DataFrame:
    def count(value: float) -> str:
        return "" if pd.isna(value) else f"{value:,.0f}"

    text = {column: pairs[column].map(count) for column in COLUMNS[-4:]}
    errors = pairs["error"].map("{:+z.1%}".format)
    return pairs[COLUMNS[1:]].assign(**text, error=errors)
