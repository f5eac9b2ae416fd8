"""Which axes move an objective: a functional analysis of variance.

A search crowds into good corners, so its own points would mislead. They are interpolated over all
combinations with a product kernel, whose variance splits by axis in closed form. For a whole sweep,
that is the classical analysis.
"""

import numpy as np
import pandas as pd

from teesim.analysis.tables.points import is_ordered

MOST_ROWS = 2000  # the fit takes cubic time
RIDGE = 1e-6
TOGETHER = "interactions"


def _likeness(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level, and the kernel between levels, less its mean. Neighbours are alike."""
    codes, levels = pd.factorize(values, sort=is_ordered(values), use_na_sentinel=False)
    ranks, same = np.linspace(0, 1, len(levels)), np.eye(len(levels))
    kernel = np.exp(-abs(ranks[:, None] - ranks)) if is_ordered(values) else same / 4
    centring = same - 1 / len(levels)
    return codes, centring @ kernel @ centring


def importances(rows: pd.DataFrame, objectives: list[str], axes: list[str]) -> pd.DataFrame:
    """For each objective that varies, each axis's own share of its variance; the largest first."""
    rows = rows.sample(MOST_ROWS, random_state=1) if len(rows) > MOST_ROWS else rows
    values = rows[objectives].astype(float)
    values = values.loc[:, values.nunique() > 1]
    if values.empty or not axes:
        return pd.DataFrame()
    kernels, squares = [], []
    for codes, kernel in (_likeness(rows[axis]) for axis in axes):
        kernels.append(kernel[np.ix_(codes, codes)])
        squares.append((kernel @ kernel / len(kernel))[np.ix_(codes, codes)])
    fitted = np.prod([1 + each for each in kernels], axis=0) + RIDGE * np.eye(len(rows))
    weights = np.linalg.solve(fitted, (values - values.mean()).to_numpy())
    together = np.prod([1 + each for each in squares], axis=0) - 1 - sum(squares)
    variances = [(weights * (each @ weights)).sum(axis=0) for each in (*squares, together)]
    shares = pd.DataFrame(variances, index=[*axes, TOGETHER], columns=values.columns).clip(lower=0)
    shares /= shares.sum()
    ranked = shares.drop(TOGETHER).mean(axis="columns").sort_values(ascending=False).index
    return shares.loc[[*ranked, TOGETHER]].rename_axis("setting")
