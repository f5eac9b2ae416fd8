"""Chooses the windows, by stratified sampling.

The run is cut into units of equal cycles, so a stretch is drawn in proportion to what it costs.
Units that spend their cycles alike form a stratum, and every stratum gets windows. So a rare
stretch that is unlike the rest is not left to chance.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from teesim.jobs.report import Totals

MOST_SLICES = 2000  # a run has no more samples than this
# How unlike the run's two ends count as, where 1 is all cycles against none going to one cause.
# The model's causes do not show everything that changes in a program.
WEIGHT_OF_TIME = 0.3

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Stratum:
    units: int
    variety: float  # the variance of their behaviour, over that of all the run's units
    windows: list[range]  # those of its units that were drawn, in cycles awake


def cycles_awake(totals: Totals) -> int:
    return totals.cycles - totals.owners["idle"]


def _behaviour(samples: Sequence[Totals], edges: NDArray[np.int64]) -> Floats:
    """For each slice between two edges: its cycles' shares by owner and by cause, and its place."""
    times, last = [cycles_awake(each) for each in samples], samples[-1]
    columns = [[each.owners[name] for each in samples] for name in last.owners if name != "idle"]
    causes = [name for name in last.breakdown if name != "idle"]
    columns += [[each.breakdown.get(name, 0) for each in samples] for name in causes]
    shares = [np.diff(np.interp(edges, times, column)) / np.diff(edges) for column in columns]
    return np.column_stack([*shares, np.linspace(0, WEIGHT_OF_TIME, len(edges) - 1)])


class _Cluster:
    """Some slices, and the cut along one feature that leaves each half most alike."""

    def __init__(self, slices: Indices, sizes: Indices, features: Floats) -> None:
        self.slices, self.units = slices, int(sizes[slices].sum())
        self.variance = max(_scatters(sizes[slices], features[slices])[-1], 0) / self.units
        self.gain, self.halves = 0.0, (slices, slices)
        for feature in features.T if len(slices) > 1 else ():
            order = slices[np.argsort(feature[slices], kind="stable")]
            before = _scatters(sizes[order], features[order])
            after = _scatters(sizes[order[::-1]], features[order[::-1]])
            # A stratum's scatter adds to the estimate's variance in proportion to its size.
            gains = self.units * (before[-1] - before[:-1] - after[-2::-1])
            if gains[cut := int(gains.argmax())] > self.gain:
                self.gain, self.halves = gains[cut], (order[: cut + 1], order[cut + 1 :])

    @property
    def fewest_windows(self) -> int:
        """It takes two to see a spread."""
        return min(2, self.units)


def _scatters(sizes: Indices, features: Floats) -> Floats:
    """The units' squared distances from their mean, for the first slice, the first two, etc."""
    sums = np.cumsum(sizes[:, None] * features, axis=0)
    squares = np.cumsum(sizes * (features**2).sum(axis=1))
    return np.asarray(squares - (sums**2).sum(axis=1) / np.cumsum(sizes))


def _clusters(run: _Cluster, sizes: Indices, features: Floats, count: int) -> list[_Cluster]:
    clusters = [run]
    while (best := max(clusters, key=lambda each: each.gain)).gain:
        finer = [each for each in clusters if each is not best]
        finer += [_Cluster(half, sizes, features) for half in best.halves]
        if sum(each.fewest_windows for each in finer) > count:
            break
        clusters = finer
    return clusters


def _allotted(clusters: Sequence[_Cluster], count: int) -> list[int]:
    """Any spare windows go where each stands for the most units."""
    counts = [each.fewest_windows for each in clusters]
    for _ in range(count - sum(counts)):
        counts[max(range(len(counts)), key=lambda at: clusters[at].units / counts[at])] += 1
    return counts


def choose_windows(
    samples: Sequence[Totals], span: range, count: int, length: int, seed: int
) -> list[Stratum]:
    """`count` windows of about `length` cycles, or as many as fit in `span`."""
    units = max(1, len(span) // length)
    count, slices = min(count, units), min(units, MOST_SLICES)

    def start_of(unit: int) -> int:
        return span.start + unit * len(span) // units

    firsts = [index * units // slices for index in range(slices + 1)]  # the units of each slice
    sizes, features = np.diff(firsts), _behaviour(samples, np.array([*map(start_of, firsts)]))
    run = _Cluster(np.arange(slices), sizes, features)
    clusters = _clusters(run, sizes, features, count)
    draw, strata = random.Random(seed), []
    for cluster, drawn in zip(clusters, _allotted(clusters, count), strict=True):
        own = [unit for at in sorted(cluster.slices) for unit in range(firsts[at], firsts[at + 1])]
        windows = [range(start_of(unit), start_of(unit + 1)) for unit in draw.sample(own, drawn)]
        strata.append(Stratum(cluster.units, cluster.variance / (run.variance or 1), windows))
    return strata
