"""How often a tweak cache evicts, by Monte Carlo: each tweak falls into a set at random."""

import functools
import itertools
import random
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from teesim.analysis.plots.figures import COLOURS, new_panels
from teesim.analysis.tables.points import part

ENTRIES, WAYS, BITS = "rvas.tweak_entries", "rvas.tweak_ways", "rvas.tag_bits"
TRIALS, MOST_TWEAKS = 10_000, 128
SHOWN_TWEAKS = [6, 12, 24, 48, 66, 96]


@functools.cache
def chances(
    entries: int, ways: int, seed: int, most_tweaks: int = MOST_TWEAKS, trials: int = TRIALS
) -> pd.DataFrame:
    """By how many tweaks an empty cache has taken: that `any` has gone, and that a `given` has."""
    rng, sets = random.Random(seed), entries // ways
    firsts, evictions = [0] * most_tweaks, [0] * most_tweaks
    for _ in range(trials):
        taken, unharmed = [0] * sets, True
        for index, chosen in enumerate(rng.choices(range(sets), k=most_tweaks)):
            taken[chosen] += 1
            if taken[chosen] > ways:
                evictions[index] += 1
                firsts[index] += unharmed
                unharmed = False
    tweaks = pd.RangeIndex(1, most_tweaks + 1, name="tweaks")
    totals = {"any": firsts, "given": evictions}
    means = pd.DataFrame(totals, tweaks).cumsum() / trials
    return means.assign(given=means["given"] / tweaks)


def _caches(table: pd.DataFrame, experiment: str) -> pd.DataFrame:
    points = part(table, experiment).reindex(columns=[ENTRIES, WAYS, "seed", BITS])
    return points[points[ENTRIES] > 0].dropna().astype(int)


def curves(table: pd.DataFrame, experiment: str, chance: str) -> dict[tuple[int, int], pd.Series]:
    """By the entries and ways of each of the experiment's caches."""
    return {
        (entries, ways): chances(entries, ways, seed)[chance]
        for entries, ways, seed, _ in _caches(table, experiment).to_numpy().tolist()
    }


def grid(table: pd.DataFrame, experiment: str, chance: str) -> pd.DataFrame:
    every = curves(table, experiment, chance).values()
    shown = {f"of {count}": [f"{each[count]:.1%}" for each in every] for count in SHOWN_TWEAKS}
    return _caches(table, experiment).drop(columns="seed").assign(**shown)


def draw(title: str, every: Mapping[tuple[int, int], pd.Series]) -> Figure:
    sizes = sorted({entries for entries, _ in every})
    figure, plots = new_panels(
        title,
        f"A Monte Carlo of {TRIALS:,} trials, and not a run of the machine. As in the paper, a "
        "random set stands for the hash of a tweak.",
        len(sizes),
    )
    for plot, size in zip(plots, sizes, strict=True):
        own = {ways: curve for (entries, ways), curve in every.items() if entries == size}
        for (ways, curve), colour in zip(own.items(), itertools.cycle(COLOURS)):
            plot.plot(100 * curve.loc[:size], color=colour, label=str(ways))
        plot.set(title=f"{size} entries", xlabel="tweaks in use", ylabel="chance")
        plot.yaxis.set_major_formatter("{x:g}%")
        plot.legend(title="ways", frameon=False)
    return figure
