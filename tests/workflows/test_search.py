"""`teesim explore`: its front, its budget, and which settings matter."""

import itertools
import random
import re
from pathlib import Path

import pandas as pd
import pytest

import teesim
from teesim.analysis.tables.costs import hardware_bits
from teesim.analysis.tables.front import candidates
from teesim.analysis.tables.importance import importances
from teesim.common.sources import ROOT
from teesim.experiments.experiment import parse_experiment
from teesim.experiments.goals import parse_goal
from teesim.experiments.sampling import Sampler
from tests.support import cli
from tests.support.cases import DESIGNS, experiments_in

SPACE = {
    "set": {
        "workload": "micro/hello",
        "tee": "keystone",
        "memory.region": "4MiB",
        "runtime.verify": False,
    },
    "axes": {"pmp.entries": [4, 6, 8], "enclaves": "1..7"},
}
GOAL = {"minimise": "hardware_bits", "maximize": "capacity"}


def study(budget, **more):
    return SPACE | {"explore": GOAL | {"budget": budget} | more}


def test_a_search_keeps_to_its_budget_resumes_and_ends_at_the_true_front(tmp_path, simulated):
    teesim.explore(study(6), tmp_path, jobs=1)
    begun = teesim.load(tmp_path)
    assert len(simulated) == len(begun) == 6

    front = teesim.explore(study(100), tmp_path, jobs=2)
    assert len(simulated) == 21 and list(teesim.load(tmp_path)["id"][:6]) == list(begun["id"])
    # Keystone keeps two entries for itself.
    assert front[["pmp.entries", "capacity"]].to_numpy().tolist() == [[4, 2], [6, 4], [8, 6]]
    assert {"front.pdf", "importance.svg"} <= {path.name for path in tmp_path.iterdir()}

    bounded = teesim.explore(study(100, constraints="enclaves <= 3"), tmp_path)
    assert list(bounded["capacity"]) == [2, 3] and len(simulated) == 21


def test_workloads_and_seeds_are_averaged_and_baselines_count(tmp_path, simulated):
    experiment = {
        "repeats": 2,
        "set": {"workload": "micro/hello", "tee": "none"},
        "axes": {"l2.ways": [3, 4, 8, 16], "l2.cycles": [10, 20]},  # three ways are impossible
        "exclude": {"l2.ways": 4},
        "baseline": {"l2.ways": 2, "l2.cycles": 5},
        "explore": {"minimise": "overhead", "budget": 100},
    }
    front, table = teesim.explore(experiment, tmp_path), teesim.load(tmp_path)
    assert len(simulated) == 4 * 2 + 2 and set(table["l2.ways"]) == {8, 16}
    means = table.groupby(["l2.ways", "l2.cycles"])["overhead"].mean()
    assert front["overhead"][1] == pytest.approx(means.min())
    assert "passed over 2 impossible" in (tmp_path / "report.html").read_text()


def test_shards_of_a_search_split_its_budget(tmp_path):
    for shard in "12":
        teesim.explore(study(7), tmp_path / shard, shard=f"{shard}/2")
    ids = [set(teesim.load(tmp_path / shard)["id"]) for shard in "12"]
    assert list(map(len, ids)) == [4, 3] and ids[1] - ids[0]
    assert set(teesim.merge(tmp_path / "1", tmp_path / "2", out=tmp_path)["id"]) == ids[0] | ids[1]
    assert (tmp_path / "front.csv").exists()


def test_a_dry_run_lists_the_first_batch(tmp_path):
    words = ["--set", "lpmp.policy=mru", "--dry-run"]
    done = cli("explore", ROOT / "examples/searches/pmp.toml", *words, cwd=tmp_path)
    assert done.stdout.count("to run") == 4 and "up to 75 more runs" in done.stdout
    assert not any(tmp_path.iterdir())


def test_the_examples_budgets_are_a_quarter_of_their_spaces():
    examples = experiments_in("examples/searches")
    expected = [4, 4] if "servas" in DESIGNS else [4]  # tweaks.toml needs that design
    assert [len(list(each.points())) / each.goal.budget for each in examples] == expected


def test_the_model_finds_a_minimum_that_random_search_misses():
    def best(sampler):
        dimensions = [[{name: step} for step in range(20)] for name in "xyz"]
        chooser, costs = (
            Sampler(dimensions, parse_goal({"minimise": "cost", "sampler": sampler})),
            {},
        )
        for _ in range(80):
            proposal = chooser.ask()
            place = tuple(proposal.values.values())
            costs[place] = sum(abs(step - 13) for step in place)
            chooser.tell(proposal, {"cost": costs[place]})
        assert len(costs) == 80
        return min(costs.values())

    assert best("tpe") <= 1 < best("random")


def table_with(**columns):
    rows = pd.DataFrame(columns)
    return rows.assign(experiment="study", status="ok", reason=None, exit_code=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_front_is_what_no_feasible_candidate_dominates(seed):
    draw = random.Random(seed)
    points = [tuple(draw.randrange(5) for _ in "abc") for _ in range(40)]
    goal = parse_goal({"minimise": ["a", "b"], "maximise": "c", "constraints": "a >= 1"})
    table = table_with(harts=range(40), **dict(zip("abc", zip(*points, strict=True), strict=True)))

    def beats(one, other):
        return (
            one != other and 1 <= one[0] <= other[0] and one[1] <= other[1] and one[2] >= other[2]
        )

    expected = [each[0] >= 1 and not any(beats(p, each) for p in points) for each in points]
    assert list(candidates(table, goal)["front"]) == expected


def test_importances_of_a_whole_grid_are_its_analysis_of_variance():
    rows = pd.DataFrame(itertools.product([-1, 0, 1], [-1, 1], "ab"), columns=["x", "y", "idle"])
    rows["cost"] = 3 * rows["x"] + rows["y"] + 1.5 * rows["x"] * rows["y"]
    shares = importances(rows, ["cost"], ["idle", "y", "x"])["cost"]
    assert list(shares.index) == ["x", "y", "idle", "interactions"]
    assert list(shares * 8.5) == pytest.approx([6, 1, 0, 1.5], abs=1e-3)


def test_hardware_bits_follow_the_manuals_formulas():
    result = teesim.run("micro/hello", {"pmp.grain": "4KiB", "tlb.asids": False}, tee="none")

    def added(**changes):
        settings = result.settings | {k.replace("_", ".", 1): v for k, v in changes.items()}
        return hardware_bits(result.model_copy(update={"settings": settings})) - hardware_bits(
            result
        )

    assert added(pmp_entries=9) == 6 + 54 - 9
    assert added(dtlb_entries=41) == 27 + 44 + 8 + 2 + 3
    assert added(walker_cache_entries=result.settings["walker.cache_entries"] + 1) == 53 + 44
    # 1,024 lines in 128 sets, each with its data, tag, two states and a bit of its order.
    assert added(l3_size=64 << 10) == 1024 * (512 + 56 - 6 - 7 + 2 + 1)
    tree = {"mee_engine": "tec-tree", "mee_tag": 8, "mee_cache_entries": 16, "mee_cache_ways": 1}
    tree |= {"mee_roots": 4, "mee_write_queue": 0, "mee_cores": 1, "mee_word": 8}
    assert added(**tree) == 4 * 64 + 16 * (64 + 56 - 3 - 4 + 2) + 2 * 64


def test_every_setting_that_sizes_storage_counts():
    given = {"mee.engine": "counter-tree", "l1d.prefetch_lines": 2, "fetch.bytes": 4}
    result = teesim.run("micro/hello", given, tee="none", platform="nanhu")
    sizes = (
        r"harts|(?!spmp|rvas|lpmp|comm|disk|param).*[._](size|entries|queue|window|store_buffer)"
    )
    others = r"l1d\.requests|.*prefetch_lines|branch\.(?!.*cycles|hash|associative).*"
    others += r"|mee\.(roots|cores|word|tag)"
    keys = [key for key in result.settings if re.fullmatch(f"{sizes}|{others}", key)]
    assert len(keys) > 25
    for key in (each for each in keys if "superpage" not in each):
        larger = result.model_copy(
            update={"settings": result.settings | {key: 2 * result.settings[key] or 1 << 16}}
        )
        assert hardware_bits(larger) > hardware_bits(result), key


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({}, "give 1 to 4 objectives"),
        ({"minimise": "cycles", "budgt": 5}, "did you mean 'budget'"),
        ({"minimise": "cycles", "maximise": "Cycles"}, "an objective twice"),
        ({"minimise": "cycles", "minimize": "seconds"}, "given twice"),
        ({"minimise": "cycles, seconds"}, "give a list"),
        ({"minimise": "overhead"}, "needs a [baseline]"),
        ({"minimise": "cycles", "budget": 0}, "budget: 0 is not allowed"),
        ({"minimise": "cycles", "constraints": "cycles < 5"}, "use <= or >="),
        ({"minimise": "cycles", "constraints": "cycles <= few"}, "is not allowed"),
    ],
)
def test_a_wrong_goal_is_named(goal, words):
    with pytest.raises(teesim.InputError, match=rf"\[explore\].*{re.escape(words)}"):
        parse_experiment("study", {"explore": goal}, Path())


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        (SPACE, "it has no [explore]"),
        (study(5) | {"axes": {"seed": [1, 2]}}, "nothing to search"),
        (study(2) | {"repeats": 3}, "one candidate takes 3 runs"),
        (study(5) | {"axes": {"l2.ways": [3, 5]}}, "l2.ways="),
        (study(50, minimise="cycels"), "did you mean 'cycles'"),
    ],
)
def test_a_search_that_cannot_work_says_why(tmp_path, simulated, experiment, words):
    with pytest.raises(teesim.InputError, match=re.escape(words)):
        teesim.explore(experiment, tmp_path)
    assert len(simulated) <= 12
