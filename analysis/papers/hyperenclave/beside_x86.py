"""What HyperEnclave's figures share: our results on RISC-V, beside those published for x86."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teesim.analysis.claims.judging import Rows
from teesim.analysis.papers.hyperenclave import CLAIMS
from teesim.analysis.plots.figures import COLOURS, cycle_bars, new_panels
from teesim.analysis.tables.points import part
from teesim.common.reading import read_toml

X86: dict[str, Any] = read_toml(Path(__file__).with_name("x86.toml"))
SIDES = ["simulated: our version for RISC-V", "published: x86"]
BASELINE = "The baseline is the same code in simulation mode."
MODES = ["HU", "GU", "P"]
COLOUR = dict(zip([*MODES, "SGX", "baseline"], COLOURS, strict=False))


def theirs(name: str) -> pd.DataFrame:
    return pd.DataFrame(X86[name]).set_index("index").rename_axis(None)


def panels(title: str, note: str, names: list[str] = SIDES) -> tuple[Figure, list[Axes]]:
    note = f"{note} Ours runs on RISC-V, and the paper measured x86."
    figure, plots = new_panels(f"HyperEnclave, {title}", note, len(names))
    for plot, name in zip(plots, names, strict=True):
        plot.set_title(name, fontsize=10)
    return figure, plots


def with_columns(table: pd.DataFrame, experiment: str, columns: list[str]) -> pd.DataFrame:
    """A column that no run gave is empty. `mode` is as the paper writes it."""
    points = part(table, experiment).reindex(columns=[*columns, "hyperenclave.mode"])
    return points.assign(mode=points["hyperenclave.mode"].fillna("").astype(str).str.upper())


def cycles_by_mode(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """With the rows of the paper's table."""
    rows = list(theirs(name).index)
    metrics = [f"{row}_cycles" for row in rows]
    points = with_columns(table, f"hyperenclave/{name}", metrics).set_index("mode")
    return points[metrics].astype(float).set_axis(rows, axis="columns").T.rename_axis(columns=None)


def cycle_grid(table: pd.DataFrame, name: str) -> pd.DataFrame:
    both = cycles_by_mode(table, name).join(theirs(name).add_prefix("x86 "))
    shown = both.map(lambda count: "" if pd.isna(count) else f"{count:,.0f}")
    return shown.rename_axis("cycles of").reset_index()


def cycle_figure(table: pd.DataFrame, name: str, title: str, note: str) -> Figure:
    figure, plots = panels(title, note)
    for plot, cycles in zip(plots, (cycles_by_mode(table, name), theirs(name)), strict=True):
        cycle_bars(plot, cycles.reindex(columns=sorted({*cycles, *MODES}, key=list(COLOUR).index)))
    return figure


def shares(table: pd.DataFrame, experiment: str, axis: str) -> pd.DataFrame:
    """Of the baseline's throughput: a row for each value of `axis`, and a column for each mode."""
    points = with_columns(table, experiment, [axis, "status", "overhead"]).query("status == 'ok'")
    points = points.assign(share=1 / (1 + points["overhead"].astype(float)))
    return points.groupby([axis, "mode"])["share"].first().unstack().rename_axis(columns=None)


def share_grid(found: pd.DataFrame) -> pd.DataFrame:
    return found.map(lambda share: "" if pd.isna(share) else f"{share:.1%}").reset_index()


def share_figure(title: str, note: str, sides: list[pd.DataFrame], axis: str) -> Figure:
    figure, plots = panels(title, note)
    for plot, found in zip(plots, sides, strict=True):
        for mode, share in found.items():
            plot.plot(100 * share.dropna(), marker="o", color=COLOUR[str(mode)], label=mode)
        plot.set(xlabel=axis, ylabel="% of the baseline's throughput", ylim=(0, 105))
        if len(found.columns):
            plot.legend(frameon=False, fontsize=8)
    return figure


def judge_loss(name: str, found: pd.Series, cause: str = "") -> Rows:
    """It agrees if it holds at every share."""
    claim, known = CLAIMS[f"hyperenclave/{name}"], found.dropna()
    if known.empty:
        return []
    agrees = all(claim.holds(1 - share) for share in known)
    shown = " to ".join(dict.fromkeys(f"{share:.1%}" for share in (known.min(), known.max())))
    return [claim.row(f"{shown} of the baseline", agrees, "" if agrees else cause)]


def judge_factor(name: str, factor: float, cause: str = "") -> Rows:
    claim = CLAIMS[f"hyperenclave/{name}"]
    shown = f"{factor:,.2f}×" if factor < 10 else f"{factor:,.0f}×"
    return [claim.judged(factor, shown, cause)] if pd.notna(factor) else []


def judge_ranking(name: str, costs: Mapping[Any, float], form: str) -> Rows:
    claim = CLAIMS[f"hyperenclave/{name}"]
    if any(pd.isna(costs.get(mode)) for mode in claim.value):
        return []
    ranked = sorted(claim.value, key=costs.__getitem__)
    return [
        claim.row(" < ".join(f"{mode} {costs[mode]:{form}}" for mode in ranked), claim.holds(costs))
    ]
