"""How far is each LPMP policy from the offline optimum, and where does TLB reach end its gain?"""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots import policies
from teesim.analysis.plots.figures import new_panels, short_names
from teesim.analysis.plots.policies import ENTRIES, FAULTS
from teesim.analysis.tables.points import part
from teesim.analysis.tables.text import show_overheads

NAME = "compare/lpmp-policies"
FLUSHED, BY_ENTRIES = f"{NAME}.flushed", f"{NAME}.entries"
SUITE = [f"{NAME}.{each}" for each in ("rv8", "swap-flushed", "swap")]


def _setup(point: pd.Series) -> str:
    """What a point of the suite has other than the defaults."""
    changes = {
        "tor": point["lpmp.addressing"] == "tor",
        "flush all": point["lpmp.flush"] == "all",
        "no split": not point["lpmp.split"],
    }
    return "\n".join(name for name, changed in changes.items() if changed) or "defaults"


def _suite_groups(points: pd.DataFrame) -> pd.Series:
    return short_names(points["workload"]) + "\n" + [_setup(row) for _, row in points.iterrows()]


def _buffers(points: pd.DataFrame) -> pd.Series:
    """In MiB, which is micro/random's first argument."""
    return pd.to_numeric(points["args"].str.partition(" ")[0], errors="coerce")


def _cases(table: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.Series]]:
    reach, entries = part(table, NAME), part(table, BY_ENTRIES)
    suite = table[table["experiment"].isin(SUITE)]
    cases = [(reach, short_names(reach["workload"]) + " " + reach["args"])]
    if len(entries):
        cases.append((entries, entries[ENTRIES].map("vm-swap, flush all, {:.0f} entries".format)))
    return [*cases, (suite, _suite_groups(suite).str.replace("\n", ", "))]


def grid(table: pd.DataFrame) -> pd.DataFrame:
    """Each policy's faults, and in brackets its overhead."""
    rows: dict[str, dict[str, str]] = {}
    for points, cases in _cases(table):
        for case, fewest in policies.optimum_by(points, cases).items():
            rows[str(case)] = {"case": str(case), "optimum": _count(fewest)}
        cells = cases, policies.names(points), points[FAULTS], show_overheads(points)
        for case, name, faults, overhead in zip(*cells, strict=True):
            rows[case][name] = f"{_count(faults)} ({overhead})"
    return pd.DataFrame(list(rows.values())).fillna("")


def _count(count: float) -> str:
    return "" if pd.isna(count) else f"{count:,.0f}"


def _draw_reach(faults: Axes, cost: Axes, table: pd.DataFrame) -> None:
    kept, flushed = part(table, NAME), part(table, FLUSHED)
    for plot, column in ((faults, FAULTS), (cost, "overhead")):
        policies.lines(plot, kept, _buffers(kept), column)
        policies.lines(plot, flushed, _buffers(flushed), column, "flush all")
        plot.set_xlabel("buffer, MiB")
    optimum = policies.optimum_by(kept, _buffers(kept)).sort_index()
    policies.finish_faults(faults, optimum, linear=True)
    policies.finish_overheads(cost)
    faults.set_title("Past the TLB's reach: micro/random, LPMP's defaults", loc="left", fontsize=10)


def draw(table: pd.DataFrame, note: str) -> Figure:
    entries, suite = part(table, BY_ENTRIES), table[table["experiment"].isin(SUITE)]
    figure, plots = new_panels(
        "LPMP policies against the offline optimum, when no two chunks are adjacent",
        f"{note} Overheads are against pmp.enforce=false: of the loop for micro/random, and "
        "otherwise of the run phase. At quick scale, aes and its chunks are scaled down together. "
        "vm-swap has a smaller buffer with the full flush. "
        f"{policies.caveats(table)}",
        6 if len(entries) else 4,
        columns=2,
    )
    _draw_reach(plots[0], plots[1], table)
    policies.in_groups(plots[2], plots[3], suite, _suite_groups(suite))
    plots[2].set_title("From the fragmentation suite", loc="left", fontsize=10)
    if len(entries):
        policies.against_entries(plots[4], plots[5], entries)
        plots[4].set_title("By entries: vm-swap, flush all, no split", loc="left", fontsize=10)
    return figure


def judge(table: pd.DataFrame) -> Rows:
    """No paper has published these."""
    return []
