"""The choice of windows and the interval, on made-up runs whose ratio is known."""

import numpy as np
import pytest

from teesim.jobs.report import Totals
from teesim.workflows.confirm.confirmation import FEWEST_WINDOWS
from teesim.workflows.confirm.estimate import Drawn, stratified_ratio
from teesim.workflows.confirm.sampling import choose_windows
from tests.support import first

UNITS, LENGTH = 400, 1000


def samples_of(in_monitor):
    """`in_monitor` is that share of each unit's cycles."""
    monitor = np.concatenate([[0], np.cumsum(in_monitor * LENGTH)]).astype(int).tolist()
    return [
        Totals(
            cycles=unit * LENGTH,
            instructions=0,
            late_setup=0,
            breakdown={},
            owners={"monitor": spent, "program": unit * LENGTH - spent, "idle": 0},
            counters={},
        )
        for unit, spent in enumerate(monitor)
    ]


def windows_for(samples, count, seed):
    return choose_windows(samples, range(samples[-1].cycles), count, LENGTH, seed)


def estimate_of(ratios, strata):
    found = ([ratios[at.start // LENGTH] for at in each.windows] for each in strata)
    return stratified_ratio([Drawn(each.units, each.variety, next(found)) for each in strata])


def steady(random):
    return np.zeros(UNITS), random.normal(1.1, 0.02, UNITS)


def rare_storm(random):
    """A hundredth of the run, at which the model is off by far more than the interval's width."""
    in_monitor = np.zeros(UNITS)
    in_monitor[random.integers(UNITS - 4) + np.arange(4)] = 0.9
    return in_monitor, random.normal(1, 0.002, UNITS) + in_monitor * random.normal(2, 0.1, UNITS)


def drifting(random):
    """The samples show nothing of what changes."""
    waves = 0.1 * np.sin(np.arange(UNITS) / random.uniform(3, 60))
    return np.zeros(UNITS), random.normal(1, 0.01, UNITS) + waves


def bursty(random):
    in_monitor = random.beta(0.3, 3, UNITS)
    return in_monitor, random.normal(1, 0.01, UNITS) + 0.4 * in_monitor


@pytest.mark.parametrize("count", first(1, [15, FEWEST_WINDOWS, 5, 6, 100]))
@pytest.mark.parametrize("made_up", [steady, rare_storm, drifting, bursty])
def test_the_interval_covers_the_whole_runs_ratio_without_dwarfing_the_error(made_up, count):
    errors = []
    for seed in range(100):
        in_monitor, ratios = made_up(np.random.default_rng(seed))
        ratio, half = estimate_of(ratios, windows_for(samples_of(in_monitor), count, seed))
        errors.append(abs(ratio - ratios.mean()) / half)
    assert np.mean(np.array(errors) <= 1) >= 0.9
    assert count < 15 or np.mean(np.array(errors) <= 0.02) < 0.6


def test_a_rare_stretch_gets_windows_of_its_own_and_only_its_own_weight():
    in_monitor, _ = rare_storm(np.random.default_rng(1))
    strata = windows_for(samples_of(in_monitor), 4, 1)
    found = {each.units: [in_monitor[at.start // LENGTH] for at in each.windows] for each in strata}
    assert found == {4: [0.9, 0.9], UNITS - 4: [0, 0]}


def test_the_seed_decides_the_windows():
    samples = samples_of(np.zeros(UNITS))
    assert windows_for(samples, 7, 1) == windows_for(samples, 7, 1) != windows_for(samples, 7, 2)
    assert len({at for each in windows_for(samples, 7, 1) for at in each.windows}) == 7


@pytest.mark.parametrize("cycles", [10, 2500, 9999])
def test_windows_that_outnumber_a_spans_units_tile_it(cycles):
    strata = choose_windows(samples_of(np.zeros(UNITS)), range(7, 7 + cycles), 50, LENGTH, 1)
    covered = sorted(cycle for each in strata for at in each.windows for cycle in at)
    assert covered == list(range(7, 7 + cycles))


def test_one_stratum_gives_students_interval():
    found = stratified_ratio([Drawn(10**9, 1, [0.9, 1, 1.1])])
    assert found == pytest.approx((1, 4.303 * 0.1 / 3**0.5), 1e-3)


def test_windows_that_agree_by_chance_do_not_close_the_interval():
    assert stratified_ratio([Drawn(100, 1, [1.5, 1.5])])[1] > 0.5
    assert stratified_ratio([Drawn(100, 0.5, [1.5, 1.5]), Drawn(100, 0, [1.1, 1.1])])[1] > 0.1


def test_lost_windows_widen_the_interval_or_leave_none():
    other = Drawn(100, 0, [1.0, 1.2])
    full, short = (stratified_ratio([Drawn(100, 0, [2.0] * kept), other]) for kept in (2, 1))
    assert full[0] == short[0] == pytest.approx(1.55) and short[1] > full[1]
    assert stratified_ratio([Drawn(100, 0, [2.0]), Drawn(100, 0, [])]) is None
