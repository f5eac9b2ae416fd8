"""Ranges, patterns, axes that move together, exclusions, and the dry run."""

import re
from pathlib import Path

import pytest

import teesim
from teesim.experiments.experiment import parse_experiment
from tests.support import TINY_RV8, cli


def points(**table):
    return [tuple(each.values()) for each in parse_experiment("study", table, Path()).points()]


@pytest.mark.parametrize(
    ("key", "written", "values"),
    [
        ("harts", "1..4", [1, 2, 3, 4]),
        ("harts", ["1", " 2 .. 7 : 2"], [1, 2, 4, 6]),
        ("pmp.entries", "4..64:X2", [4, 8, 16, 32, 64]),
        ("memory.fragmentation", "0..0.3:10%", [0, 0.1, 0.2, 0.3]),
        ("memory.chunk", "1M..4MiB:x2", [1 << 20, 2 << 20, 4 << 20]),
        ("dram.latency", "50ns..0.1us:25ns", [50e-9, 75e-9, 100e-9]),
        ("workload", "RV8/*", sorted(TINY_RV8)),
        ("args", "1..4", [["1..4"]]),
        ("plugin.depth", "1k..4k:x2", [1000, 2000, 4000]),
        ("param.own", ["1..3", "0.5..1.5:1", "a..b"], [1, 2, 3, 0.5, 1.5, "a..b"]),
    ],
)
def test_ranges_and_patterns_are_written_out(key, written, values):
    assert points(axes={key: written}) == [(value,) for value in values]


def test_axes_move_together_and_points_are_excluded():
    axes = {"harts": [1, 2, 4], "tee": ["none", "coffer"], "enclaves": "2..8:x2"}
    exclude = [{"tee": "none", "harts": "2..4"}]
    assert points(axes=axes, together=["harts", "enclaves"], exclude=exclude) == [
        (1, "none", 2),
        (1, "coffer", 2),
        (2, "coffer", 4),
        (4, "coffer", 8),
    ]


def test_an_axis_that_is_held_stays_while_its_partner_moves():
    axes = {"harts": [1], "enclaves": [2, 4]}
    assert points(axes=axes, together=[["harts", "enclaves"]]) == [(1, 2), (1, 4)]


TWO = {"harts": [1, 2], "enclaves": [1, 2, 3]}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"axes": {"harts": "4..1"}}, "harts: 4..1 is empty"),
        ({"axes": {"harts": "1..4:0"}}, "never reaches its end"),
        ({"axes": {"pmp.entries": "0..16:x2"}}, "never reaches its end"),
        ({"axes": {"harts": "1..many"}}, "'many' is not allowed"),
        ({"axes": {"harts": "1..4:x1.5"}}, "'1.5' is not allowed"),
        ({"axes": {"seed": "0..1G"}}, "limit of 100,000"),
        ({"axes": {"seed": range(10**30)}}, "limit of 100,000"),
        ({"axes": {"seed": ["1..99999"] * 1000}}, "99,999,000 values"),
        ({"axes": {f"param.p{n}": "1..99999" for n in range(999)}}, "param.p2: its 99,999 values"),
        ({"axes": {"scheduler.tick": "1ms..10ms"}}, "needs a step; add one, as in :2.25ms"),
        ({"axes": {"memory.fragmentation": "0..0.5"}}, "needs a step"),
        ({"axes": {"comm.size": "1KiB..2KiB"}}, "needs a step"),
        ({"axes": {"core.frequency": "1GHz..2GHz"}}, "needs a step"),
        ({"axes": {"workload": "rv9/*"}}, "no built-in workload matches"),
        ({"axes": TWO, "together": ["harts", "enclaves"]}, "harts has 2, enclaves has 3"),
        ({"axes": TWO, "together": ["harts", "seed"]}, "seed is not an axis"),
        ({"axes": TWO, "together": "harts"}, "give two axes or more"),
        ({"axes": TWO, "together": ["harts", "harts"]}, "given twice"),
        ({"axes": TWO, "exclude": {"seed": 1}}, "seed is not an axis"),
        ({"axes": TWO, "exclude": {"harts": [1, 2]}}, "leaves no point"),
        ({"axes": TWO, "exclude": "harts"}, "expected a table"),
    ],
)
def test_a_wrong_axis_is_named(table, words):
    with pytest.raises(teesim.InputError, match=re.escape(words)):
        points(**table)


def test_a_dry_run_says_what_is_stored_and_writes_nothing(tmp_path):
    (tmp_path / "study.toml").write_text(
        '[set]\nworkload = "micro/hello"\n[baseline]\ntee = "none"\nenclaves = 1'
    )

    def dry_run():
        done = cli("sweep", "study.toml", "--axis", "enclaves=1..3", "--dry-run", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return re.findall(r"enclaves=\d +(stored|to run)", done.stdout), done.stdout

    states, text = dry_run()
    assert states == ["to run"] * 3 and "4 to simulate. There is no estimate" in text
    assert not (tmp_path / "results").exists()
    out = tmp_path / "results/study"
    teesim.sweep(tmp_path / "study.toml", out, axes={"enclaves": 2})
    states, text = dry_run()
    assert states == ["to run", "stored", "to run"]
    assert "2 already stored, 2 to simulate" in text and "takes about 0:00:0" in text
    assert len(teesim.load(out)) == 1
    done = cli(
        "sweep",
        "study.toml",
        "--axis",
        "enclaves=2",
        "--axis",
        "engine=fast,reference",
        "--dry-run",
        cwd=tmp_path,
    )
    assert "2 already stored, 2 to simulate. There is no estimate" in done.stdout
