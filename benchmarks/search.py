"""Measures how much of the true Pareto front a search finds with a quarter of the runs.

Each example is first swept whole. The searches then take their results from that store, and each
result that one reads counts against its budget.
"""

import argparse
import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_row

import teesim
from teesim.analysis.tables.front import candidates, costs_of
from teesim.analysis.tables.importance import importances
from teesim.analysis.tables.points import table_of, varied_axes
from teesim.common.sources import ROOT
from teesim.experiments.experiment import Experiment
from teesim.experiments.goals import Goal
from teesim.experiments.overrides import experiment_of
from teesim.experiments.study import Shards
from teesim.store.database import open_store
from teesim.workflows.search import Search

TARGET = 0.95
REFERENCE = 1.1  # where the true front's best is 0 and its worst is 1


def hypervolume(found: np.ndarray, true: np.ndarray) -> float:
    """Of two objectives, as a sum of strips."""
    scaled = (found - true.min(axis=0)) / np.ptp(true, axis=0)
    x, y = np.minimum(scaled[scaled[:, 0].argsort()], REFERENCE).T
    return float(np.diff(x, append=REFERENCE) @ (REFERENCE - y))


def searched(experiment: Experiment, goal: Goal, out: Path) -> pd.DataFrame:
    search = Search(replace(experiment, goal=goal), Shards())
    with open_store(out) as store:
        while search.propose():
            search.learn(store)
        return candidates(table_of(store, search.points), goal)


def importances_in(rows: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    return importances(rows[rows["measured"]], list(goal.objectives), varied_axes(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    examples = sorted(ROOT.glob("examples/searches/*.toml"))
    parser.add_argument("files", type=Path, nargs="*", default=examples)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--out", type=Path, default=Path("results/search-benchmark"))
    options = parser.parse_args()
    reached = f"Seeds that reach {TARGET:.0%}"
    headings = ["Runs", "Sampler", "Median", "Worst", reached, "Importances off by"]
    print_row("Example", *headings)
    print("|---" * (len(headings) + 1) + "|")
    for file in options.files:
        experiment, out = experiment_of(file), options.out / file.stem
        if not (goal := experiment.goal) or len(goal.objectives) != 2:
            parser.error(f"{file} needs an [explore] with two objectives")
        whole = candidates(teesim.sweep(file, out), goal)
        true, ranking = costs_of(whole[whole["front"]], goal), importances_in(whole, goal)
        for sampler in ("tpe", "random"):
            shares, errors = [], []
            for seed in range(1, options.seeds + 1):
                own = replace(goal, budget=len(whole) // 4, sampler=sampler, seed=seed)
                rows = searched(experiment, own, out)
                found = costs_of(rows[rows["front"]], goal)
                shares.append(hypervolume(found, true) / hypervolume(true, true))
                errors.append((importances_in(rows, goal) - ranking).abs().to_numpy().max())
            print_row(
                f"`{file.stem}`",
                f"{len(whole) // 4} of {len(whole)}",
                f"`{sampler}`",
                f"{statistics.median(shares):.1%}",
                f"{min(shares):.1%}",
                f"{sum(share >= TARGET for share in shares)} of {options.seeds}",
                f"{100 * statistics.median(errors):.0f} points",
            )


if __name__ == "__main__":
    main()
