"""COFFER's Table VI: how many enclaves and segments each design can have, found by running."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows, judge_each, show_worst, whole
from teesim.analysis.papers.coffer import CLAIMS
from teesim.analysis.plots.figures import (
    count_bars,
    new_panels,
    overhead_bars,
    published_line,
    short_names,
)
from teesim.analysis.tables.points import part

NAME = "coffer/table6"
MANY, PENGLAI, SEGMENTS, RV8, UNVERIFIED = (
    f"{NAME}.{each}" for each in ("many", "penglai", "segments", "rv8", "unverified")
)
HOST_LPMP = "keystone, host_lpmp"


@dataclass(frozen=True)
class Most:
    count: int
    exact: bool  # the design refused one more
    entries: float  # of the PMP

    def __str__(self) -> str:
        return f"{'' if self.exact else '≥ '}{self.count:,}"


def _ran(points: pd.DataFrame) -> pd.DataFrame:
    return points[(points["status"] == "ok") & points["exit_code"].eq(0).fillna(False)]


def _most_enclaves(table: pd.DataFrame) -> dict[str, Most]:
    points, found = table[table["experiment"].isin([NAME, MANY, PENGLAI])], {}
    lifted = (points["tee"] == "keystone") & points["keystone.host_lpmp"].eq(True)
    for design, tried in points.groupby(points["tee"].mask(lifted, HOST_LPMP), sort=False):
        if len(ran := _ran(tried)):
            count = int(ran["enclaves.peak_live"].max())
            refused = set(tried["enclaves"][tried["status"] == "unsupported"])
            found[str(design)] = Most(count, count + 1 in refused, ran["pmp.entries"].max())
    return found


def _most_segments(table: pd.DataFrame) -> dict[str, Most]:
    """A design that refuses scattered chunks has one segment."""
    found = {}
    for design, tried in part(table, SEGMENTS).groupby("tee", sort=False):
        scattered = tried[tried["memory.fragmentation"] == 1]
        if len(ran := _ran(scattered)):
            apart = ran["memory.chunks"] - ran["memory.adjacent_fallbacks"]
            found[str(design)] = Most(int(apart.max()), False, ran["pmp.entries"].max())
        elif len(ran := _ran(tried)) and set(scattered["status"]) == {"unsupported"}:
            found[str(design)] = Most(1, True, ran["pmp.entries"].max())
    return found


def _of(design: str, table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    return table[(table["experiment"] == experiment) & (table["tee"] == design)]


def grid(table: pd.DataFrame) -> pd.DataFrame:
    enclaves, segments = _most_enclaves(table), _most_segments(table)

    def row(design: str) -> list[str]:
        rv8 = _of(design, table, RV8)
        counts = [str(most.get(design, "not run")) for most in (enclaves, segments)]
        return [design, *counts, show_worst(rv8) if whole(rv8) else "not run"]

    rows = map(row, ["keystone", HOST_LPMP, "coffer", "penglai"])
    return pd.DataFrame(rows, columns=["design", "enclaves", "segments", "RV8's run phase"])


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, (capacity, overhead) = new_panels(
        "COFFER, Table VI: capacity and overhead by design",
        f"{note} A hatched count is the most that was tried. Penglai is its PMP version.",
        2,
        columns=1,
    )
    found = {"enclaves": _most_enclaves(table), "segments of one": _most_segments(table)}
    rows = [
        (what, design, most.count, most.exact)
        for what, designs in found.items()
        for design, most in designs.items()
    ]
    if rows:
        bars = pd.DataFrame(rows, columns=["what", "design", "most", "exact"])
        count_bars(capacity, bars["most"], bars["design"], bars["what"], bars["exact"])
    rv8 = part(table, RV8)
    overhead_bars(overhead, rv8, short_names(rv8["workload"]), rv8["tee"])
    published_line(overhead, CLAIMS[f"{NAME}/keystone-rv8"].value, "Keystone <")
    overhead.set_ylabel("run phase against tee=none")
    return figure


def _judge_most(name: str, most: Most | None, per_entry: bool = True) -> Rows:
    if not most:
        return []
    claim = CLAIMS[f"{NAME}/{name}"]
    agrees = claim.holds(most.count / most.entries if per_entry else most.count, not most.exact)
    return [claim.row(f"{most} with {most.entries:g} entries", agrees)]


def judge(table: pd.DataFrame) -> Rows:
    enclaves, segments = _most_enclaves(table), _most_segments(table)
    suspect = "verifying the modules that it loads: without that"
    return [
        *_judge_most("keystone-enclaves", enclaves.get("keystone")),
        *_judge_most("keystone-segments", segments.get("keystone")),
        *_judge_most("coffer-enclaves", enclaves.get("coffer"), per_entry=False),
        *_judge_most("coffer-segments", segments.get("coffer")),
        *(
            row
            for tee in ("keystone", "penglai")
            for row in judge_each(
                CLAIMS[f"{NAME}/{tee}-rv8"],
                _of(tee, table, RV8),
                {suspect: _of(tee, table, UNVERIFIED)},
            )
        ),
    ]
