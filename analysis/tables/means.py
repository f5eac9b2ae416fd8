"""Means over the seeds of a table's points, with confidence intervals."""

from collections.abc import Collection, Sequence

import pandas as pd

from teesim.analysis.tables.points import INTERVAL, axes_of, finished
from teesim.analysis.tables.text import show_axis, show_mean

CONFIDENCE = 0.95


def groups_but(table: pd.DataFrame, axes: Collection[str]) -> pd.Series:
    """A number for each row, shared by those that differ only in these `axes`."""
    others = ["experiment", *(axis for axis in axes_of(table) if axis not in axes)]
    return table.groupby(others, sort=False, dropna=False).ngroup()


def means_over(table: pd.DataFrame, axes: Collection[str]) -> pd.DataFrame:
    """A value that one row lacks is left empty, since a mean of the others would be biased.
    So is any of a group in which a program failed. A group takes its worst row's status."""
    groups = groups_but(table, axes)
    kept = ["experiment", *(axis for axis in axes_of(table) if axis not in axes)]
    measured = finished(table) | (table["status"] == "limit")
    worst_first = (measured.astype(int) + finished(table)).sort_values(kind="stable").index
    worst = table.loc[groups[worst_first].drop_duplicates().sort_values().index]
    labels = worst[[*kept, "status", "reason", "exit_code"]].reset_index(drop=True)

    numbers = table.drop(columns=[*axes_of(table), "exit_code"]).select_dtypes("number")
    grouped = numbers.astype(float).where(measured, axis="index").groupby(groups)
    sizes = groups.groupby(groups).size()
    means = grouped.mean().where(grouped.count().eq(sizes, axis="index"))
    return pd.concat([labels, sizes.rename("repeats"), means], axis="columns")


def over_seeds(table: pd.DataFrame) -> pd.DataFrame:
    """Each number is followed by its interval, from Student's t."""
    from scipy.special import stdtrit  # slow to load, and few studies have repeats

    means = means_over(table, ["seed"])
    labels = means.columns[: list(means).index("repeats") + 1]
    columns = means.columns[len(labels) :]
    errors = table[columns].astype(float).groupby(groups_but(table, ["seed"])).sem()
    widths = errors.mul(stdtrit(means["repeats"] - 1, (1 + CONFIDENCE) / 2), axis="index")
    both = pd.concat([means, widths.where(means[columns].notna()).add_suffix(INTERVAL)], axis=1)
    return both[[*labels, *(name + ending for name in columns for ending in ("", INTERVAL))]]


def summary(means: pd.DataFrame, more: Sequence[str] = ()) -> pd.DataFrame:
    """The columns worth a first look, and any `more`, as text."""
    shown = {axis: [show_axis(axis, value) for value in means[axis]] for axis in axes_of(means)}
    shown |= {"status": list(means["status"]), "repeats": list(map(str, means["repeats"]))}
    for column in (each for each in ("cycles", *more, "overhead") if each + INTERVAL in means):
        rows = zip(means[column], means[column + INTERVAL], means["status"], strict=True)
        shown[column] = [show_mean(column, *row) for row in rows]
    return pd.DataFrame(shown)
