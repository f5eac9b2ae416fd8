"""Sets the search's importances beside SALib's estimators, on a function with known indices.

The function is Ishigami's, on a grid of eight levels a side, whose exact shares follow from all of
its points. Each estimator gets some of those, as a search would leave them: drawn at random, or
crowded towards the least values. Sobol's method chooses its own, with as many runs.
"""

import itertools
import statistics
from collections.abc import Callable

import numpy as np
import pandas as pd
from SALib.analyze import rbd_fast, sobol
from SALib.sample import sobol as sobol_sample
from SALib.test_functions import Ishigami
from timing import print_row

from teesim.analysis.tables.importance import importances

AXES, LEVELS, RUNS, SEEDS = ["a", "b", "c"], 8, 80, 20
STEPS = (np.arange(LEVELS) + 0.5) / LEVELS * 2 * np.pi - np.pi
PROBLEM = {"num_vars": len(AXES), "names": AXES, "bounds": [[0, LEVELS]] * len(AXES)}
GRID = pd.DataFrame(itertools.product(STEPS, repeat=len(AXES)), columns=AXES)
GRID["y"] = Ishigami.evaluate(GRID.to_numpy())
EXACT = np.array([GRID.groupby(x)["y"].mean().var(ddof=0) for x in AXES]) / GRID["y"].var(ddof=0)

Estimator = Callable[[pd.DataFrame, int], object]


def ours(rows: pd.DataFrame, _seed: int) -> object:
    return importances(rows, ["y"], AXES)["y"][AXES]


def by_rbd_fast(rows: pd.DataFrame, seed: int) -> object:
    places, values = rows[AXES].to_numpy(), rows["y"].to_numpy()
    return rbd_fast.analyze(PROBLEM, places, values, M=6, num_resamples=2, seed=seed)["S1"]


def by_sobol(_rows: pd.DataFrame, seed: int) -> object:
    samples = RUNS // (len(AXES) + 2)
    places = sobol_sample.sample(PROBLEM, samples, calc_second_order=False, seed=seed)
    values = Ishigami.evaluate(STEPS[places.astype(int)])
    return sobol.analyze(PROBLEM, values, calc_second_order=False, seed=seed)["S1"]


def error_of(estimator: Estimator, weights: pd.Series) -> str:
    """The largest of any share, in the median draw."""
    errors = []
    for seed in range(1, SEEDS + 1):
        chances = (weights / weights.sum()).to_numpy()
        drawn = np.random.default_rng(seed).choice(len(GRID), RUNS, replace=False, p=chances)
        errors.append(abs(np.asarray(estimator(GRID.iloc[drawn], seed)) - EXACT).max())
    return f"{100 * statistics.median(errors):.0f} points"


def main() -> None:
    estimators = {"teesim's": ours, "RBD-FAST": by_rbd_fast, "Sobol's, on its own runs": by_sobol}
    print_row("Estimator", "Random runs", "Crowded runs")
    print("|---|---|---|")
    for name, estimator in estimators.items():
        weights = (GRID["y"] * 0 + 1, 1 / (20 + GRID["y"].rank()))
        print_row(name, *(error_of(estimator, each) for each in weights))


if __name__ == "__main__":
    main()
