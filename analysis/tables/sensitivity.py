"""How far each assumed value moves a study's points, and whether their order holds."""

import numpy as np
import pandas as pd
from SALib.analyze import morris, sobol

from teesim.analysis.tables.overheads import NOISE
from teesim.analysis.tables.points import INTERVAL
from teesim.experiments.assumptions import (
    LEVELS,
    SEED,
    Assumptions,
    machines_a_sample,
    problem_of,
)

MOST_PAIRS = 200
# What becomes of a pair on some machine. The last is for one that ties on the preset.
FLIPS, TIES, PARTS = "flips", "ties", "parts"


def effects(assumptions: Assumptions, outcomes: np.ndarray) -> pd.DataFrame | None:
    """By setting, in the unit of the `outcomes`, of which each sampled machine has one.
    A sample that lacks any is left out, and two must remain."""
    count = len(assumptions.ranges)
    size, problem = machines_a_sample(assumptions.method, count), problem_of(count)
    kept = np.isfinite(outcomes.reshape(-1, size)).all(axis=1).repeat(size)
    if len(values := outcomes[kept]) < 2 * size:
        return None
    if not np.ptp(values):  # which SALib would divide by
        columns = dict.fromkeys(["effect", "effect" + INTERVAL], np.zeros(count))
    elif assumptions.method == "morris":
        places = np.array(assumptions.places)[kept]
        found = morris.analyze(problem, places, values, num_levels=LEVELS, seed=SEED)
        columns = {"effect": found["mu_star"], "effect" + INTERVAL: found["mu_star_conf"]}
    else:
        found = sobol.analyze(problem, values, calc_second_order=False, seed=SEED)
        effect, most = (np.sqrt(found["ST"] + x * found["ST_conf"]) * values.std() for x in (0, 1))
        columns = {"effect": effect, "effect" + INTERVAL: most - effect}
        columns |= {"first_order": found["S1"], "total_order": found["ST"]}
    return pd.DataFrame({x: np.asarray(y) for x, y in columns.items()}, list(assumptions.ranges))


def ranking(assumptions: Assumptions, outcomes: pd.DataFrame, is_share: bool) -> pd.DataFrame:
    """`outcomes` has a row for each machine, and a column for each point. A setting has its effect
    at the point where that is largest: as a share of the point's value, unless that `is_share`."""
    tables = []
    for point, values in outcomes.items():
        scale = 1 if is_share else abs(values.iloc[0]) or values.abs().mean() or 1
        if (found := effects(assumptions, values.to_numpy()[1:] / scale)) is not None:
            tables.append(found.assign(point=str(point)))
    if not tables:
        return pd.DataFrame()
    every = pd.concat(tables).rename_axis("setting").reset_index()
    ranked = every.sort_values("effect", ascending=False, kind="stable")
    return ranked.drop_duplicates("setting").reset_index(drop=True)


def _changes_from(first: int, values: np.ndarray) -> pd.DataFrame:
    """Of that point's pairs with each later one."""
    own, later = values[:, [first]], values[:, first + 1 :]
    beyond_noise = abs(later - own) > NOISE * np.minimum(abs(own), abs(later))
    orders = np.where(beyond_noise, np.sign(later - own), 0)
    is_known, others = np.isfinite(later - own), np.arange(first + 1, values.shape[1])
    flipped = orders * orders[0] < 0
    differs = np.where(flipped.any(axis=0), flipped, is_known & (orders != orders[0]))
    pairs = {
        "change": np.select([flipped.any(axis=0), orders[0] != 0], [FLIPS, TIES], PARTS),
        "a": np.where(orders[0] < 0, others, first),
        "b": np.where(orders[0] < 0, first, others),
        "machines": differs.sum(axis=0) / is_known[1:].sum(axis=0).clip(1),
    }
    changed: np.ndarray = differs.any(axis=0)
    return pd.DataFrame(pairs)[changed]


def changed_pairs(outcomes: pd.DataFrame, is_share: bool) -> pd.DataFrame:
    """The pairs of points whose order on some machine is not the preset's, where `a` is the lower.
    Each has the share of the `machines` with that `change`. The flips come first."""
    values = outcomes.to_numpy() + is_share  # so that the noise is of the cycles
    pairs = pd.concat(_changes_from(first, values) for first in range(values.shape[1]))
    return pairs.sort_values(["change", "machines"], ascending=[True, False], ignore_index=True)


def explained(
    assumptions: Assumptions, outcomes: pd.DataFrame, pairs: pd.DataFrame
) -> pd.DataFrame:
    """The first of the `pairs`, with b less a, and the setting that moves that most."""
    rows = []
    for change, a, b, machines in pairs.head(MOST_PAIRS).itertuples(index=False):
        gap = outcomes.iloc[:, b] - outcomes.iloc[:, a]
        found = effects(assumptions, gap.to_numpy()[1:])
        setting = None if found is None else found["effect"].idxmax()
        named = (outcomes.columns[a], outcomes.columns[b])
        rows.append((change, *named, gap.iloc[0], gap.min(), gap.max(), machines, setting))
    columns = ["change", "a", "b", "on_preset", "least", "most", "machines", "setting"]
    return pd.DataFrame(rows, columns=columns)
