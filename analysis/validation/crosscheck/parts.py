"""The figure and the claims of each of the cross-check's experiments."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import read_claims
from teesim.analysis.claims.judging import Rows
from teesim.analysis.plots.figures import axis_labels, cycle_bars, new_panels, overhead_bars
from teesim.analysis.tables.points import axes_of, part
from teesim.analysis.tables.text import show_overhead

TARGETS = read_claims(__package__, "targets.toml")
BACKENDS = ["spike", "gem5"]
CYCLES, TRAPS, FAULTS = "phases.run", "traps.exceptions", "lpmp.faults"


def labelled(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    """With a `point` that is the same on both back ends."""
    rows = part(table, experiment)
    axes = [axis for axis in axes_of(rows) if axis != "backend"]
    return rows.assign(point=axis_labels(rows, axes, named=True))


def pairs(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Spike's rows and gem5's, by point, of the points that have an overhead on both."""
    rows = rows.dropna(subset="overhead").drop_duplicates(["point", "backend"]).set_index("point")
    spike, gem5 = (rows[rows["backend"] == backend] for backend in BACKENDS)
    both = spike.index.intersection(gem5.index)
    return spike.loc[both], gem5.loc[both]


def _worst_difference(spike: pd.DataFrame, gem5: pd.DataFrame) -> float:
    counts = [FAULTS, TRAPS]
    return float(((gem5[counts] - spike[counts]).abs() / spike[counts].clip(lower=1)).max().max())


@dataclass(frozen=True)
class Part:
    name: str

    def grid(self, table: pd.DataFrame) -> pd.DataFrame:
        spike, gem5 = pairs(labelled(table, self.name))
        if spike.empty:
            return pd.DataFrame(columns=["point"])

        def both(column: str) -> list[str]:
            values = zip(spike[column], gem5[column], strict=True)
            return [f"{ours:,.0f}; {theirs:,.0f}" for ours, theirs in values]

        shown = {
            "exceptions": both(TRAPS),
            "LPMP faults": both(FAULTS),
            "cycles": both(CYCLES),
            "difference": (gem5[CYCLES] / spike[CYCLES] - 1).map("{:+.1%}".format),
            "overhead": spike["overhead"].map(show_overhead)
            + "; "
            + gem5["overhead"].map(show_overhead),
            "host time": (gem5["host_seconds"] / spike["host_seconds"]).map("{:,.0f}×".format),
        }
        if not (spike[FAULTS].any() or gem5[FAULTS].any()):
            del shown["LPMP faults"]
        return pd.DataFrame(shown, index=spike.index).reset_index()

    def draw(self, table: pd.DataFrame, note: str) -> Figure:
        rows = labelled(table, self.name)
        figure, (cycles, overheads) = new_panels(
            f"{self.name}: Spike beside gem5", note, 2, columns=1
        )
        measured = rows.reindex(columns=["point", "backend", CYCLES])
        measured[CYCLES] = measured[CYCLES].where(rows["status"] == "ok")
        cycle_bars(
            cycles, measured.groupby(["point", "backend"], sort=False)[CYCLES].first().unstack()
        )
        overhead_bars(overheads, rows, rows["point"], rows["backend"])
        cycles.set_ylabel("cycles of the run phase")
        overheads.set_ylabel("overhead")
        return figure

    def judge(self, table: pd.DataFrame) -> Rows:
        """Nothing is judged unless every point has run on both."""
        rows = labelled(table, self.name)
        spike, gem5 = pairs(rows)
        if len(spike) != rows["point"].nunique():
            return []
        outputs, faults = (TARGETS[f"{self.name}/{each}"] for each in ("outputs", "faults"))
        differing = int((spike["stdout_hash"] != gem5["stdout_hash"]).sum())
        worst = _worst_difference(spike, gem5)
        return [
            outputs.row(f"{differing} of {len(spike)} differ", outputs.holds(differing)),
            faults.row(f"{worst:.1%} apart at worst", faults.holds(worst)),
        ]
