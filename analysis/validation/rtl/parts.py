"""The figure and the claims of each experiment that runs on RTL."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.claims.claim import read_claims
from teesim.analysis.plots.figures import COLOURS, new_panels
from teesim.analysis.tables.points import finished
from teesim.analysis.validation.rtl.pairs import UNSEEN, as_text, compare, overheads

TARGETS = read_claims(__package__, "targets.toml")

Measure = tuple[float, str]  # the number that a target bounds, and the same in words


def _mean(pairs: pd.DataFrame) -> Measure:
    mean = pairs["error"].abs().mean()
    return mean, f"{mean:.1%} over {len(pairs)} runs"


def _worst(pairs: pd.DataFrame) -> Measure:
    worst = pairs.iloc[pairs["error"].abs().argmax()]
    return abs(worst["error"]), f"{worst['error']:+.1%} ({worst['point']}, {worst['tee']})"


def _faults(pairs: pd.DataFrame) -> Measure | None:
    """Differences in opposite directions do not cancel."""
    if not (faults := pairs["rtl_faults"].sum()):
        return None
    wrong = (pairs["spike_faults"] - pairs["rtl_faults"]).abs().sum()
    return wrong / faults, f"{wrong / faults:.1%}: {wrong:,.0f} of {faults:,.0f}"


def _overhead(pairs: pd.DataFrame) -> Measure | None:
    if (rows := overheads(pairs)).empty:
        return None
    worst = rows.iloc[rows["used"].argmax()]
    both = f"{worst['spike']:z.1%} against {worst['rtl']:z.1%}"
    return worst["used"], f"{both} at worst ({worst['point']}, {worst['tee']})"


MEASURES = {"mean": _mean, "worst": _worst, "faults": _faults, "overhead": _overhead}


def _draw_errors(plot: Axes, platform: str, pairs: pd.DataFrame) -> None:
    places = range(len(pairs))
    plot.bar(places, 100 * pairs["error"], color=COLOURS[0])
    labels = (pairs["point"] + " " + pairs["tee"]).str.rpartition("/")[2]
    plot.set_xticks(places, list(labels), rotation=60, ha="right", fontsize=7)
    plot.set_title(platform, fontsize=9)
    plot.set_ylabel("error of cycles (%)")


@dataclass(frozen=True)
class Part:
    name: str

    def _pairs(self, table: pd.DataFrame) -> pd.DataFrame:
        pairs = compare(table)
        return pairs[pairs["figure"] == self.name]

    def grid(self, table: pd.DataFrame) -> pd.DataFrame:
        text = as_text(self._pairs(table))
        return text.loc[:, text.ne("").any()] if len(text) else text

    def draw(self, table: pd.DataFrame, note: str) -> Figure:
        groups = list(self._pairs(table).groupby("platform", sort=False))
        title = f"{self.name}: teesim against the RTL"
        figure, plots = new_panels(title, note, len(groups) or 1, columns=1)
        for plot, (platform, pairs) in zip(plots, groups, strict=False):
            _draw_errors(plot, str(platform), pairs)
        return figure

    def judge(self, table: pd.DataFrame) -> list[dict[str, str]]:
        """A preset's targets are left out unless all its points have run to a good end."""
        if self.name != UNSEEN:
            return []
        pairs, points, rows = (
            self._pairs(table),
            table[table["experiment"].str.startswith(UNSEEN)],
            [],
        )
        for target, claim in TARGETS.items():
            platform, what = target.split("/")[-2:]
            own = pairs[pairs["platform"] == platform]
            whole = len(own) and finished(points[points["platform"] == platform]).all()
            if whole and (measure := MEASURES[what](own)):
                rows.append(claim.row(measure[1], claim.holds(measure[0])))
        return rows
