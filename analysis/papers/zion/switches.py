"""ZION's two comparisons of a guest's entry and exit: before and after one optimisation."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.zion import CLAIMS
from teesim.analysis.plots.figures import cycle_bars, new_figure
from teesim.analysis.tables.points import part

ENDS = ["entry", "exit"]


@dataclass(frozen=True)
class Comparison:
    name: str
    title: str
    reason: str  # of the exits
    setting: str
    forms: dict[object, str]  # by the setting's value: before, and then after

    def _cycles(self, table: pd.DataFrame) -> pd.DataFrame:
        """A row for each end, and a column for each form."""
        points = part(table, self.name)
        points.index = points[self.setting].map(self.forms)
        cycles = points.reindex(columns=[f"{self.reason}_{end}_cycles" for end in ENDS]).dropna()
        return cycles.set_axis(ENDS, axis="columns").T

    def _beside_published(self, table: pd.DataFrame) -> pd.DataFrame:
        theirs = {
            f"published, {form}": [CLAIMS[f"{self.name}/{end}-{when}"].value for end in ENDS]
            for when, form in zip(("before", "after"), self.forms.values(), strict=True)
        }
        return self._cycles(table).assign(**theirs).rename_axis(index="cycles of", columns=None)

    def grid(self, table: pd.DataFrame) -> pd.DataFrame:
        return self._beside_published(table).map("{:,.0f}".format).reset_index()

    def draw(self, table: pd.DataFrame, note: str) -> Figure:
        figure, plot = new_figure(
            self.title,
            f"{note} An exit lasts from the guest's trap until the host knows why, and an entry "
            "from when it has done its part until the guest runs.",
        )
        cycle_bars(plot, self._beside_published(table))
        return figure

    def judge(self, table: pd.DataFrame) -> Rows:
        rows = []
        cycles = self._cycles(table).reindex(columns=list(self.forms.values()))
        for end, (before, after) in cycles.iterrows():
            found = {"before": before, "after": after, "saving": 1 - after / before}
            for what, value in found.items():
                claim = CLAIMS[f"{self.name}/{end}-{what}"]
                shown = f"{value:.1%}" if what == "saving" else f"{value:,.0f} cycles"
                rows += [claim.judged(value, shown)] if pd.notna(value) else []
        return rows
