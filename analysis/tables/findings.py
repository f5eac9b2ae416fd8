"""What a study showed that its numbers do not say: which axes changed nothing, and why."""

import fnmatch
import math
from collections.abc import Iterator, Sequence

import pandas as pd

from teesim.analysis.tables.means import groups_but, means_over
from teesim.analysis.tables.overheads import NOISE
from teesim.analysis.tables.points import axes_of, finished, is_overhead, varied_axes
from teesim.analysis.tables.text import percent
from teesim.settings.events import Event
from teesim.settings.metrics import RUN_PHASE

# Without its event, an axis that moves a short run by this much has only moved its data.
LITTLE = 0.1
RARE = 100_000  # cycles between events: at a few hundred cycles each, they are lost in the noise
SMALL_SHARE = 0.1


def _with_companions(table: pd.DataFrame, axis: str) -> list[str]:
    """And the axes that move together with it."""
    steps = {each: pd.factorize(table[each], use_na_sentinel=False)[0] for each in axes_of(table)}
    return [each for each in steps if (steps[each] == steps[axis]).all()]


def _along(rows: pd.DataFrame, axes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have another which differs only in these axes, and the group of each."""
    groups = groups_but(rows, axes)
    paired = groups.duplicated(keep=False)
    return rows[paired], groups[paired]


def _largest_change(rows: pd.DataFrame, groups: pd.Series, measure: str) -> float:
    """As a share. One that cannot be told counts as large."""
    values = rows.reindex(columns=[measure])[measure].astype(float) + is_overhead(measure)
    if values.isna().any():
        return math.inf
    spread = values.groupby(groups).max() - values.groupby(groups).min()
    return float((spread / values.abs().groupby(groups).min()).fillna(0).max())


def _counts(
    rows: pd.DataFrame, axes: list[str], events: Sequence[Event]
) -> Iterator[tuple[Event, pd.Series]]:
    for event in events:
        acts = all(any(fnmatch.fnmatch(x, pattern) for pattern in event.settings) for x in axes)
        if acts and event.counter in rows and rows[event.counter].notna().any():
            yield event, rows[event.counter].fillna(0)


def _reasons(
    rows: pd.DataFrame, axes: list[str], measures: Sequence[str], events: Sequence[Event]
) -> Iterator[str]:
    for event, counts in _counts(rows, axes, events):
        if not counts.any():
            yield f"there was no {event.name} at any point"
        elif (apart := (rows["cycles"] / counts).min()) >= RARE:
            least = float(f"{apart:.2g}")
            yield f"no point had more than about one {event.name} in {least:,.0f} cycles"
    if (
        list(measures) == ["cycles"]
        and (run := (rows[RUN_PHASE] / rows["cycles"]).max()) < SMALL_SHARE
    ):
        yield (
            f"the run phase is at most {percent(run, math.ceil)} of the cycles, "
            f'and metric = "{RUN_PHASE}" shows it alone'
        )


def idle_axes(table: pd.DataFrame, measures: Sequence[str], events: Sequence[Event]) -> list[str]:
    """A sentence for each axis that changed none of the `measures`, with the likely reasons."""
    ran = table[table["status"] != "unsupported"]
    needed = ran.filter(["experiment", *axes_of(ran), "status", "reason", "exit_code", *measures])
    averaged, sentences = means_over(needed, ["seed"]), []
    for axis in (each for each in varied_axes(ran) if each != "seed"):
        axes = _with_companions(table, axis)
        means, groups = _along(averaged, axes)
        if means.empty or not finished(means).all():
            continue
        change = max(_largest_change(means, groups, each) for each in measures)
        rows, alike = _along(ran, axes)
        never = any(not counts.any() for _, counts in _counts(rows, axes, events))
        if change >= (LITTLE if never else NOISE):
            continue
        named, what = " with ".join(axes), " and ".join(measures)
        if (rows["id"].groupby(alike).nunique() == 1).all():
            sentences.append(f"{named} changed nothing: the points along it are the same run.")
            continue
        moved = f"moved by at most {percent(change, math.ceil)}" if change else "stayed the same"
        text = f"{named} changed {'nothing' if change < NOISE else 'little'}: {what} {moved}."
        reasons = "; ".join(_reasons(rows, axes, measures, events))
        sentences.append(text + f" The likely reason: {reasons}." * bool(reasons))
    return sentences
