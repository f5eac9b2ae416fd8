"""Varying what a preset only assumes: its ranges, the effects, and the order of the points."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from SALib.test_functions import Ishigami

import teesim
from teesim.analysis.tables.sensitivity import changed_pairs, effects, ranking
from teesim.common.sources import ROOT, catalogue
from teesim.experiments.assumptions import Assumptions, places_for
from teesim.experiments.overrides import experiment_of
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import SETTINGS
from teesim.settings.presets import footing_of, load_platform
from teesim.settings.ranges import value_at
from teesim.workflows.sensitivity import sensitivity_of
from tests.support import cli

PRESETS = list(catalogue("configs/platforms"))
HELLO = {"workload": "micro/hello", "tee": "none"}
BOARD = """
[set]
l2.cycles = { value = 5, range = [1, 100] }
trap.cycles = 9
"""
STUDY = """
set = { workload = "micro/hello", tee = "none", platform = "board.toml" }
axes = { l2.size = [0, "2MiB"] }
"""


def assumptions_of(settings, method="morris", vary=()):
    study = sensitivity_of(experiment_of({"set": HELLO | settings}), method, 4, vary)
    return study.experiments[0].assumptions


@pytest.mark.parametrize("name", PRESETS)
def test_a_presets_assumed_values_have_ranges_in_which_every_machine_is_possible(name):
    preset = load_platform(name)
    assumed = {key for key, source in preset.sources.items() if footing_of(source) == "assumed"}
    with_no_other_value = {"l1i.prefetcher", "l1d.prefetcher", "l1d.write_through"}
    assert assumed - with_no_other_value <= preset.ranges.keys() <= assumed

    varied, resolver = assumptions_of({"platform": name, "harts": 2}, "sobol"), Resolver()
    assert varied.held.keys() <= with_no_other_value
    for machine in varied.machines:
        given = HELLO | {"platform": name} | dict(zip(varied.ranges, machine, strict=True))
        assert not resolver.resolve(given).unsupported


@pytest.mark.thorough
@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("end", [0, -1])
def test_a_program_runs_at_the_ends_of_the_ranges(name, end):
    corner = {key: values[end] for key, values in load_platform(name).ranges.items()}
    result = teesim.run("micro/hello", corner, platform=name)
    assert (result.status, result.exit_code) == ("ok", 0)


def test_each_value_of_a_range_has_an_equal_share():
    def values(key, ends):
        return [value_at(SETTINGS[key].kind, ends, place) for place in (0, 0.3, 0.6, 1)]

    assert values("trap.cycles", [5, 8]) == [5, 6, 7, 8]
    assert values("branch.counters", [4, 32]) == [4, 8, 16, 32]
    assert values("l2.ways", [2, 4, 16]) == [2, 2, 4, 16]
    assert values("tlb.asids", [False, True]) == [False, False, True, True]
    assert values("dram.latency", [1e-8, 11e-8]) == [1e-8, 4e-8, 7e-8, 11e-8]


@pytest.mark.parametrize(
    ("written", "words"),
    [("5", "give its ends"), ("[10, 20]", "leaves out the value, 7"), ('[5, "x"]', "not allowed")],
)
def test_a_wrong_range_is_named(written, words, tmp_path):
    (file := tmp_path / "b.toml").write_text(
        f"set.trap.cycles = {{ value = 7, range = {written} }}"
    )
    with pytest.raises(teesim.InputError, match=f"trap.cycles: range: .*{words}"):
        load_platform(str(file))


def test_only_what_bears_on_the_study_and_is_left_to_the_preset_is_varied():
    varied = assumptions_of({"trap.cycles": 9, "dtlb.entries": 8})
    assert "trap.return_cycles" in varied.ranges
    assert not {"trap.cycles", "coherence.cycles", "l2.cycles"} & {*varied.ranges, *varied.held}
    assert varied.held["dtlb.superpage_entries"].startswith("it cannot be 8 here")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": "trap.cycle"}, "did you mean 'trap.cycles'"),
        ({"vary": "l2.size"}, "l2.size has no range"),
        ({"vary": "coherence.*"}, "nothing to vary"),
        ({"method": "sobol", "samples": 10}, "a power of two"),
        ({"method": "moris"}, "did you mean 'morris'"),
        ({"samples": 10_000}, "the limit is 100,000"),
        ({"axes": {"platform": ["d1", "rocket"]}}, "it has 2 platforms"),
    ],
)
def test_wrong_input_is_refused_before_anything_runs(options, words, tmp_path):
    with pytest.raises(teesim.InputError, match=words):
        teesim.sensitivity({"set": HELLO}, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def design(method, samples):
    ranges = {name: [0, 1] for name in "abc"}
    varied = Assumptions(method, {}, ranges, places_for(method, 3, samples), {})
    return varied, np.array(varied.places)


def test_sobols_indices_of_ishigamis_function():
    varied, places = design("sobol", 1024)
    values = Ishigami.evaluate(2 * np.pi * places - np.pi)
    found = effects(varied, values)
    assert list(found["first_order"]) == pytest.approx([0.314, 0.442, 0], abs=0.03)
    assert list(found["total_order"]) == pytest.approx([0.558, 0.442, 0.244], abs=0.03)
    assert found["effect"]["b"] == pytest.approx(7 / 8**0.5, rel=0.03)


def test_an_effect_is_that_of_the_whole_range_at_the_point_where_it_is_largest():
    varied, places = design("morris", 4)
    sampled = {"p": 100 + places @ [10, -30, 0], "q": 10 + places @ [5, 1, 0]}
    outcomes = pd.concat([pd.DataFrame({"p": [100], "q": [10]}), pd.DataFrame(sampled)])
    outcomes.iloc[2, 0] = np.nan  # which costs p one of its samples
    ranked = ranking(varied, outcomes, is_share=False)
    assert list(ranked["setting"]) == ["a", "b", "c"] and list(ranked["point"][:2]) == ["q", "p"]
    assert list(ranked["effect"]) == pytest.approx([0.5, 0.3, 0])


def test_an_order_changes_only_beyond_the_noise():
    def changes(a, b):
        pairs = changed_pairs(pd.DataFrame({"a": a, "b": b}, dtype=float), is_share=False)
        return list(pairs.itertuples(index=False, name=None))

    assert changes([1000] * 3, [1100, 1010, np.nan]) == []
    assert changes([1000] * 3, [1001, 999, 1004]) == []
    assert changes([1100, 1000, 900], [1000] * 3) == [("flips", 1, 0, 0.5)]
    assert changes([1000] * 3, [1100, 999, 1000]) == [("ties", 0, 1, 1)]
    assert changes([1000] * 3, [1000, 1000, 1100]) == [("parts", 0, 1, 0.5)]


def test_a_flip_is_found_and_shards_give_the_same(tmp_path, monkeypatch, simulated):
    """A second-level cache pays only while it is fast."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "board.toml").write_text(BOARD)
    (tmp_path / "study.toml").write_text(STUDY)
    printed = cli("sensitivity", "study.toml", "--vary", "l2.cycles, trap.*", "--samples", 2).stdout
    assert "by cycles flips, for 1 of 1 pairs" in printed
    assert "Not varied: trap.cycles, since it has no range." in printed
    folder = tmp_path / "results/study-sensitivity"
    ((_, flip),) = pd.read_csv(folder / "flips.csv").iterrows()
    assert (flip["a"], flip["setting"]) == ("l2.size=2MiB", "l2.cycles")
    assert flip["least"] < 0 < flip["on_preset"]

    options = {"vary": ["l2.cycles", "trap.*"], "samples": 2}
    ranked = teesim.sensitivity("study.toml", **options)
    assert not simulated and dict(ranked[["setting", "flips"]].to_numpy())["l2.cycles"] == 1
    for shard in "12":
        teesim.sensitivity("study.toml", shard, shard=f"{shard}/2", **options)
    teesim.merge("1", "2", out="merged")
    for name in ("sensitivity.csv", "flips.csv"):
        assert (tmp_path / "merged" / name).read_text() == (folder / name).read_text()


def test_the_guides_example(tmp_path, monkeypatch):
    page = (ROOT / "docs/guides/sensitivity.md").read_text(encoding="utf-8")
    study, board = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text(study)
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names := {})
    assert names["ranked"]["setting"][0] == "tlb.superpage_verdicts"
    (tmp_path / "board.toml").write_text(board)
    assert load_platform(str(tmp_path / "board.toml")).ranges["l2.ways"] == [4, 8, 16]


def test_other_commands_do_not_load_salib():
    modules = "teesim.cli.app, teesim.api, teesim.workflows.sweep, teesim.analysis.reports.study"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; exit('SALib' in sys.modules)"], check=True
    )
