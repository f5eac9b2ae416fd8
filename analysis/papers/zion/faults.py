"""ZION's §V-C: what a stage-2 fault costs, and what validating the shared table adds to one."""

from collections.abc import Hashable

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.zion import CLAIMS
from teesim.analysis.plots.figures import cycle_bars, new_figure
from teesim.analysis.tables.points import part

NAME = "zion/faults"
STAGES = ["page", "block", "pool"]
TABLE = "zion.shared_table"
LABELS = {
    "normal": "normal guest",
    "page": "1: page cache",
    "block": "2: new block",
    "pool": "3: pool grows",
    "mean": "mean of 1 to 3",
    "direct": "shared, direct",
    "validated": "shared, validated",
}


def _cycles(table: pd.DataFrame) -> pd.Series:
    """By the keys of LABELS."""
    found: dict[Hashable, float | None] = {}
    for _, point in part(table, NAME).query("status == 'ok'").iterrows():
        trips = point.reindex([f"{stage}_fault_trip_cycles" for stage in STAGES]).set_axis(STAGES)
        counts = point.reindex([f"exits.{stage}_fault" for stage in STAGES]).set_axis(STAGES)
        found |= trips.to_dict() | {"mean": (trips * counts).sum() / counts.sum()}
    for _, point in part(table, f"{NAME}.linux").iterrows():
        found["normal"] = point.get("kvm_fault_cycles")
    for _, point in part(table, f"{NAME}.shared").iterrows():
        found[point[TABLE]] = point.get("shared_fault_trip_cycles")
    return pd.Series(found, dtype=float).dropna()


def _beside_published(table: pd.DataFrame) -> pd.DataFrame:
    theirs = {name: CLAIMS[f"{NAME}/{name}"].value for name in ["normal", *STAGES, "mean"]}
    both = pd.DataFrame({"simulated": _cycles(table), "published": theirs}, index=list(LABELS))
    return both.dropna(how="all").rename(index=LABELS).rename_axis("fault")


def grid(table: pd.DataFrame) -> pd.DataFrame:
    cycles = _beside_published(table)
    return cycles.map(lambda count: "" if pd.isna(count) else f"{count:,.0f}").reset_index()


def draw(table: pd.DataFrame, note: str) -> Figure:
    figure, plot = new_figure(
        "ZION, §V-C: a stage-2 fault",
        f"{note} Each is from the guest's trap until it runs again. KVM serves the normal guest's.",
    )
    cycle_bars(plot, _beside_published(table))
    return figure


def judge(table: pd.DataFrame) -> Rows:
    cycles, rows = _cycles(table).to_dict(), []
    for claim in (each for name, each in CLAIMS.items() if name.startswith(f"{NAME}/")):
        ranked = claim.kind == "order"
        names = claim.value if ranked else [claim.id.rpartition("/")[2]]
        if all(name in cycles for name in names):
            shown = ", ".join(f"{cycles[name]:,.0f}" for name in names)
            if ranked:
                rows.append(claim.row(f"{shown} cycles", claim.holds(cycles)))
            else:
                rows.append(claim.judged(cycles[names[0]], f"{shown} cycles"))
    return rows
