"""From the windows' ratios to the whole run's."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy import stats


class Drawn(NamedTuple):
    """A stratum, and the ratio of each of its windows that gave one."""

    units: int
    variety: float  # as in a Stratum
    values: Sequence[float]


def stratified_ratio(strata: Sequence[Drawn]) -> tuple[float, float] | None:
    """The mean over the units of the strata that have a value, and half its 95% interval.

    Gives None if the values are too few to say how far off it may be.
    """
    seen = [each for each in strata if each.values]
    units, count = sum(each.units for each in seen), sum(len(each.values) for each in seen)
    sampled = [each for each in seen if len(each.values) < each.units]
    if count < (2 if sampled else 1):
        return None
    mean = sum(each.units * fmean(each.values) for each in seen) / units
    overall = sum(each.units * fmean((x - mean) ** 2 for x in each.values) for each in seen) / units
    if len(seen) == 1:  # nothing else shows how the model's error varies, so its size has to
        overall = max(overall, (mean - 1) ** 2)
    parts, doubt = [], 0.0
    for size, variety, values in sampled:
        drawn = len(values)
        # Two windows often agree by chance. So a stratum's values are taken to vary at least as
        # much, beside all the values, as its behaviour does beside the whole run's.
        spread = max(variance(values), variety * overall) if drawn > 1 else overall
        parts.append((size / units) ** 2 * (1 - drawn / size) * spread / drawn)
        doubt += parts[-1] ** 2 / max(drawn - 1, 1)
    if not doubt:
        return mean, 0.0
    freedom = sum(parts) ** 2 / doubt  # Satterthwaite's
    return mean, float(stats.t.ppf(0.975, freedom)) * math.sqrt(sum(parts))


def disturbance(changes: Iterable[tuple[float, float]]) -> float:
    """The share by which hand-overs may have moved a ratio: their bias, and twice their noise.

    Each window gives its weight, and the share by which a hand-over changed its cycles.
    """
    moves = [weight * change for weight, change in changes]
    return math.hypot(sum(moves), 2 * math.hypot(*moves))
