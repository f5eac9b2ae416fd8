"""The Pareto front of a table's points."""

import numpy as np
import pandas as pd

from teesim.analysis.tables.means import means_over
from teesim.analysis.tables.points import axes_of, finished
from teesim.analysis.tables.text import show_axis, show_value
from teesim.common.errors import blaming, unknown
from teesim.experiments.experiment import Experiment
from teesim.experiments.goals import Goal

# A search chooses a design, and not the program or the seed that flatters it.
AVERAGED = {"workload", "seed"}


def _undominated(costs: np.ndarray) -> np.ndarray:
    """In this order, a row can be dominated only by an earlier one."""
    kept: list[int] = []
    for row in np.lexsort(costs.T[::-1]):
        best = costs[kept]
        if not ((best <= costs[row]).all(axis=1) & (best < costs[row]).any(axis=1)).any():
            kept.append(row)
    return np.array(kept, dtype=int)


def costs_of(rows: pd.DataFrame, goal: Goal) -> np.ndarray:
    """Less is better in every column."""
    return rows[list(goal.objectives)].mul(list(goal.objectives.values())).to_numpy(float)


def _named_as_in(goal: Goal, table: pd.DataFrame) -> pd.DataFrame:
    """A goal is in small letters, and a metric may not be."""
    wanted = set(goal.columns) - set(table)
    return table.rename(columns=lambda name: name.lower() if name.lower() in wanted else name)


def candidates(table: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    """A row for each, which says whether it was `measured`, is `feasible` and is on the `front`."""
    rows = means_over(_named_as_in(goal, table), AVERAGED - set(goal.columns))
    values = rows.reindex(columns=goal.columns).apply(pd.to_numeric, errors="coerce").astype(float)
    rows = pd.concat([rows, values.drop(columns=list(rows), errors="ignore")], axis="columns")
    measured = feasible = finished(rows) & values.notna().all(axis="columns")
    for each in goal.constraints:
        feasible = feasible & (each.excess(values[each.column]) <= 0)
    best = rows.index[feasible][_undominated(costs_of(values[feasible], goal))]
    flags = {"measured": measured, "feasible": feasible, "front": rows.index.isin(best)}
    return pd.concat([rows, pd.DataFrame(flags)], axis="columns")


def front_of(rows: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    """Of candidates(), from the best in the first objective. The index counts from 1."""
    ascending = [sign > 0 for sign in goal.objectives.values()]
    best = rows[rows["front"]].sort_values(list(goal.objectives), ascending=ascending)
    return best.set_axis(range(1, len(best) + 1)).drop(columns=["measured", "feasible", "front"])


def check_columns(table: pd.DataFrame, experiment: Experiment) -> None:
    """Counters and metrics have no list until some runs have finished."""
    assert experiment.goal
    numeric = list(_named_as_in(experiment.goal, table).select_dtypes("number").columns)
    with blaming(f"{experiment.name}: [explore]"):
        for column in experiment.goal.columns if finished(table).any() else ():
            if column not in numeric:
                raise unknown("column", column, numeric, "give a numeric one of results.csv")


def summary(front: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    axes = axes_of(front)
    shown = {"front": list(map(str, front.index))}
    shown |= {axis: [show_axis(axis, value) for value in front[axis]] for axis in axes}
    for column in (each for each in goal.columns if each not in axes):
        shown[column] = [show_value(column, value) for value in front[column]]
    return pd.DataFrame(shown)
