"""From the windows' ratios to the whole run's."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy import stats


class Drawn(NamedTuple):
    """A stratum's size, and a value for each of its windows that gave one."""

    units: int
    values: Sequence[float]


def stratified_mean(strata: Sequence[Drawn]) -> tuple[float, float] | None:
    """The mean over the units of the strata that have a value, and half its 95% interval.

    Gives None if the values are too few to say how far off it may be.
    """
    seen = [each for each in strata if each.values]
    units = sum(each.units for each in seen)
    spreads = [variance(each.values) for each in seen if len(each.values) > 1]
    sampled = [each for each in seen if len(each.values) < each.units]
    if not seen or (sampled and not spreads):
        return None
    mean = sum(each.units * fmean(each.values) for each in seen) / units
    parts, uncertainty = [], 0.0
    for size, values in sampled:
        count = len(values)
        # One that has lost a window is taken to vary as much as any.
        spread = variance(values) if count > 1 else max(spreads)
        parts.append((size / units) ** 2 * (1 - count / size) * spread / count)
        uncertainty += parts[-1] ** 2 / max(count - 1, 1)
    if not uncertainty:
        return mean, 0.0
    freedom = sum(parts) ** 2 / uncertainty  # Satterthwaite's
    return mean, float(stats.t.ppf(0.975, freedom)) * math.sqrt(sum(parts))
