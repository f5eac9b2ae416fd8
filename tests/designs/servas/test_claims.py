"""SERVAS's analyses of the tweak cache: its evictions and its storage."""

import math

import pandas as pd
import pytest

import teesim
from teesim.analysis.papers.servas import area, evictions, fig4, fig9, fig11
from teesim.common.sources import catalogue
from teesim.experiments.experiment import load_experiment
from teesim.jobs.resolver import Resolver
from teesim.measure.collectors import rvas
from tests.models.test_tweak_cache import cache
from tests.support import bare_metal


def exact_chances(entries, ways, count):
    """That any of `count` tweaks is evicted, and that a given one is."""
    sets, share = entries // ways, ways / entries
    fitting = [1] + [0] * count  # how many placements of so many tweaks overfill no set so far
    for _ in range(sets):
        fitting = [
            sum(
                math.comb(total, here) * fitting[total - here]
                for here in range(min(ways, total) + 1)
            )
            for total in range(count + 1)
        ]
    lost = sum(
        (here - ways) * math.comb(count, here) * share**here * (1 - share) ** (count - here)
        for here in range(ways, count + 1)
    )
    return [1 - fitting[count] / sets**count, sets * lost / count]


@pytest.mark.parametrize(("entries", "ways", "count"), [(32, 1, 6), (32, 2, 12), (128, 4, 44)])
def test_the_monte_carlo_meets_the_closed_form(entries, ways, count):
    any_, given = evictions.chances(entries, ways, 1, count, 4000).loc[count]
    exact_any, exact_given = exact_chances(entries, ways, count)
    assert any_ == pytest.approx(exact_any, abs=0.03)
    assert given == pytest.approx(exact_given, rel=0.1)


@pytest.mark.parametrize(
    ("entries", "ways"), [(32, 2), pytest.param(16, 4, marks=pytest.mark.thorough)]
)
def test_the_model_evicts_as_often_as_the_monte_carlo(entries, ways):
    count, trials = 12, 2000  # as in the guest
    counters = teesim.exec(bare_metal("rvas_evictions.c"), cache(entries, ways)).counters
    assert counters["rvas.tweak_misses"] == count * trials
    assert counters["rvas.tweak_evictions"] == count * trials - entries
    expected = evictions.chances(entries, ways, 1, count, 4000)["given"][count]
    assert counters["rvas.flushed_lines"] / (count * trials) == pytest.approx(expected, rel=0.1)


def verdicts(analysis, overrides=None):
    """On the experiment's own points, whose counters need no run."""
    rows, resolver, files = [], Resolver(), catalogue("configs/experiments")
    for name in (name for name in files if name.partition(".")[0] == analysis.NAME):
        each = load_experiment(files[name], name).overridden(overrides or {}, {})
        for axes in each.points():
            counters = rvas.counters(resolver.resolve(each.settings_at(axes)).settings)
            rows.append({"experiment": each.name, "mechanism.storage_bits": 1} | axes | counters)
    table = pd.DataFrame(rows)
    assert len(analysis.grid(table))
    return {row["id"].rpartition("/")[2]: row["verdict"] for row in analysis.judge(table)}


def test_the_claims_on_storage():
    assert verdicts(fig4) == dict.fromkeys(["sv48", "sv39", "break-even"], "agrees")
    uncounted = dict.fromkeys(["luts", "flip-flops", "lines"], "not-simulable")
    assert verdicts(area) == {"tags": "agrees"} | uncounted


def test_a_claim_on_evictions_needs_its_own_caches():
    one_cache = {"rvas.tweak_entries": 32, "rvas.tweak_ways": 2}
    assert verdicts(fig11, one_cache) == {"2-enclaves": "agrees"}
    assert verdicts(fig9, one_cache) == {}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("figure", "claims"), [("fig4", 3), ("area", 4), ("fig9", 2), ("fig11", 2)]
)
def test_each_experiment_runs_and_is_drawn(tmp_path, figure, claims):
    rows = teesim.reproduce(f"servas/{figure}", tmp_path, jobs=1)
    assert len(rows) == claims and "differs" not in set(rows["verdict"])
    assert (tmp_path / f"servas-{figure}.png").stat().st_size > 10_000
