"""Sweeps: their table, their store, and what runs again."""

import re
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.runner import batch
from tests.support import cli, musl_program

FRAGMENTATION = """
[set]
workload = "micro/random"
args = "16 2000"
lpmp.addressing = "tor"

[axes]
memory.fragmentation = [0, 1]
lpmp.flush = ["all", "page"]

[baseline]
tee = "none"
"""


def test_a_sweep_leaves_a_table_a_figure_and_a_report(tmp_path):
    (tmp_path / "study.toml").write_text(FRAGMENTATION)
    done = cli("sweep", "study.toml", cwd=tmp_path)
    assert done.returncode == 0 and "6 runs" in done.stderr  # the flush means nothing to a baseline
    out = tmp_path / "results/study"
    assert {"results.sqlite", "figure.png", "report.html"} <= {path.name for path in out.iterdir()}

    table = pd.read_csv(out / "results.csv").set_index(["memory.fragmentation", "lpmp.flush"])
    point = {"lpmp.addressing": "tor", "memory.fragmentation": 1, "lpmp.flush": "all"}
    alone, base = (
        teesim.run("micro/random", point, args="16 2000", tee=tee) for tee in ("coffer", "none")
    )
    row = table.loc[1, "all"]
    assert (row["cycles"], row["lpmp.faults"]) == (alone.cycles, alone.counters["lpmp.faults"])
    assert row["overhead"] == pytest.approx(
        alone.metrics["access_cycles"] / base.metrics["access_cycles"] - 1
    )
    assert row["overhead_total"] == pytest.approx(alone.cycles / base.cycles - 1)
    assert row["access_cycles"] == alone.metrics["access_cycles"]
    assert list(teesim.load(out)["cycles"]) == list(table["cycles"])


def test_overhead_can_compare_a_metric(tmp_path):
    experiment = {
        "metric": "access_cycles",
        "set": {"workload": "micro/random", "args": "4 500"},
        "baseline": {"dram.latency": "35ns"},
    }
    slow, fast = (
        teesim.run("micro/random", more, args="4 500") for more in ({}, experiment["baseline"])
    )
    expected = slow.metrics["access_cycles"] / fast.metrics["access_cycles"] - 1
    assert teesim.sweep(experiment, tmp_path)["overhead"][0] == pytest.approx(expected)
    assert (
        "no metric speed" in teesim.sweep(experiment | {"metric": "speed"}, tmp_path)["reason"][0]
    )


def test_twenty_points_on_two_workers_keep_their_labels(tmp_path):
    experiment = {
        "set": {"workload": "micro/hello", "tee": "none"},
        "axes": {"enclaves": range(1, 21)},
    }
    table = teesim.sweep(experiment, tmp_path, jobs=2)
    assert list(table["enclaves"]) == list(table["enclaves.completed"]) == list(range(1, 21))


def test_failures_and_limits_are_rows(tmp_path):
    experiment = {
        "set": {
            "workload": musl_program("misbehave"),
            "limit.instructions": "40M",
            "memory.region": "8MiB",
        },
        "axes": {"tee": ["keystone"], "args": ["fine", "null", "count"], "enclaves": [1, 7]},
        "baseline": {"args": "fine", "enclaves": 1},
    }
    table = teesim.sweep(experiment, tmp_path).set_index(["args", "enclaves"])
    one = table.xs(1, level="enclaves")
    assert list(one["status"]) == ["ok", "error", "limit"]
    assert set(table.xs(7, level="enclaves")["status"]) == {"unsupported"}
    assert list(table["overhead"].notna()) == [True, False, False, False, True, False]
    assert "≥" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_baseline_that_does_not_finish_gives_no_overhead(tmp_path):
    experiment = {"set": {"workload": "micro/hello"}, "baseline": {"limit.instructions": 1000}}
    row = teesim.sweep(experiment, tmp_path).iloc[0]
    assert pd.isna(row["overhead"]) and "baseline did not finish" in row["reason"]


def test_only_new_points_and_changed_programs_run_again(tmp_path, simulated):
    program = tmp_path / "program"
    shutil.copy(musl_program("echo"), program)

    def rerun(seeds):
        simulated.clear()
        teesim.sweep({"axes": {"workload": ["micro/hello", program], "seed": seeds}}, tmp_path)
        return sorted((point["workload"], point["seed"]) for point in simulated)

    assert len(rerun([1])) == 2
    assert rerun([1]) == []
    assert rerun([2, 1]) == [(str(program), 2), ("micro/hello", 2)]
    shutil.copy(musl_program("cycle"), program)
    assert rerun([1, 2]) == [(str(program), 1), (str(program), 2)]


@pytest.mark.thorough
def test_an_edited_policy_reruns_only_its_own_points(tmp_path):
    copy = tmp_path / "checkout"
    for folder in ("teesim", "configs", "firmware", "models", "sim", "workloads"):
        shutil.copytree(ROOT / folder, copy / folder)
    (copy / "study.toml").write_text(
        '[set]\nworkload = "micro/hello"\n[axes]\nlpmp.policy = ["mru", "fifo"]\n'
        '[baseline]\ntee = "none"'
    )

    def to_simulate():
        return int(re.search(r"(\d+) to simulate", cli("sweep", "study.toml", cwd=copy).stderr)[1])

    fifo = copy / "firmware/monitor/designs/coffer/policies/fifo.c"
    assert to_simulate() == 3
    fifo.write_text(fifo.read_text().replace("Evicts", "Drops"))
    assert to_simulate() == 0  # a comment changes no image
    fifo.write_text(fifo.read_text().replace("move_to_front", "move_to_back"))
    assert to_simulate() == 1


def test_a_failure_of_this_computer_is_a_row_but_no_result(tmp_path, monkeypatch):
    def killed(*_):
        raise teesim.HostError("the simulator failed: signal 9")

    experiment = {"set": {"workload": "micro/hello"}}
    with monkeypatch.context() as patch:
        patch.setattr(batch, "measure", killed)
        row = teesim.sweep(experiment, tmp_path).iloc[0]
    assert (row["status"], row["reason"]) == ("error", "the simulator failed: signal 9")
    assert teesim.sweep(experiment, tmp_path)["status"][0] == "ok"


def test_set_holds_an_axis_and_axis_adds_one(tmp_path):
    (tmp_path / "study.toml").write_text(FRAGMENTATION)
    more = [
        "--set",
        "lpmp.flush=all",
        "--set",
        "memory.fragmentation=1",
        "--axis",
        "pmp.entries=8,32",
    ]
    assert cli("sweep", "study.toml", "--out", "out", *more, cwd=tmp_path).returncode == 0
    table = teesim.load(tmp_path / "out")
    assert list(table["pmp.entries"]) == [8, 32] and set(table["lpmp.flush"]) == {"all"}
    assert table["lpmp.faults"][0] > 1000 > table["lpmp.faults"][1]


def test_a_file_from_windows_with_paths_beside_it(tmp_path):
    folder = tmp_path / "mes études"
    folder.mkdir()
    shutil.copy(musl_program("echo"), folder / "my program")
    text = '[set]\r\nworkload = "my program"\r\n[axes]\r\nTEE = "None"\r\n'
    (folder / "study.toml").write_bytes(text.encode("utf-8-sig"))
    table = teesim.sweep(folder / "study.toml", tmp_path / "out")
    assert table[["tee", "status", "exit_code"]].to_numpy().tolist() == [["none", "ok", 1]]


def test_users_text_stays_text(tmp_path):
    hostile = ["=cmd|x", "<script>alert(1)</script>", "$\\frac{$"]
    axes = {"args": [[word] for word in hostile]}
    teesim.sweep(
        {"description": hostile[1], "set": {"workload": "micro/hello"}, "axes": axes}, tmp_path
    )
    assert "<script>" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "results.csv")["args"][0].startswith("'")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[axis]\nseed = [1]", "did you mean 'axes'"),
        ('workload = "rv8/aes"', "settings go under [set]"),
        ("[set]\nmemory.pool = 2GiB", "line 2"),
        ("[set]\nseed =\u00a01", "seed =\\xa01"),
        ("[axes]\nseed = []", "at least one value"),
        ("[axes]\nseed = [1, -1]", "[axes]: seed: -1 is not allowed"),
        ("[set]\nseed = 1\n[axes]\nseed = [2]", "both [set] and [axes]"),
        ('[set]\n"pmp.entries" = 4\npmp.entries = 8', "given twice"),
        ("[[set]]\nseed = 1", "expected a table"),
        ("[set]\nseed = 1", "either workload or firmware"),
        ('[set]\nworkload = "rv8/aes"\n[axes]\nl2.ways = [16, 3]', "l2.ways=3"),
        (
            f"[axes]\nseed = {list(range(400))}\nenclaves = {list(range(1, 400))}",
            "the limit is 100,000",
        ),
    ],
)
def test_a_wrong_file_is_refused_before_anything_runs(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(teesim.InputError, match=f"study.toml.*{re.escape(words)}"):
        teesim.sweep(tmp_path / "study.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_store_of_format_2_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as connection:
        connection.executescript((ROOT / "tests/store/released/format2.sql").read_text())
    assert list(teesim.load(tmp_path)["status"]) == ["ok", "unsupported"]
    page = teesim.report(tmp_path).read_text()
    assert "teesim run micro/hello --tee keystone" in page and "overhead &lt;= 50" in page
    assert list(pd.read_csv(tmp_path / "front.csv")["enclaves"]) == [1]


def test_a_foreign_or_newer_store_is_refused_and_left_alone(tmp_path):
    store, experiment = tmp_path / "results.sqlite", {"set": {"workload": "micro/hello"}}
    store.write_text("my notes " * 100)
    with pytest.raises(teesim.InputError, match="move it away"):
        teesim.sweep(experiment, tmp_path)
    assert store.read_text() == "my notes " * 100

    store.unlink()
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(teesim.InputError, match="newer teesim"):
        teesim.load(tmp_path)


def test_an_axis_can_have_other_values_at_paper_scale(tmp_path):
    experiment = {
        "set": {"workload": "micro/hello"},
        "axes": {"seed": [1]},
        "paper": {"axes": {"seed": [2, 3]}},
    }

    def seeds(**settings):
        return list(teesim.sweep(experiment, tmp_path, settings=settings)["seed"])

    assert (seeds(), seeds(scale="paper"), seeds(scale="paper", seed=1)) == ([1], [2, 3], [1])
    with pytest.raises(teesim.InputError, match=r"\[paper.axes\]: seed is not under \[axes\]"):
        teesim.sweep(experiment | {"axes": {}}, tmp_path)


def test_the_enclaves_cpu_time_is_a_metric(tmp_path):
    experiment = {
        "metric": "enclaves.most_cpu_cycles",
        "set": {"workload": ["micro/hello", "rv8/sha512"], "args": "600", "enclaves": 2},
        "baseline": {"workload": "micro/hello", "enclaves": 1},
    }
    row = teesim.sweep(experiment, tmp_path).iloc[0]
    short, long = (each.cpu_cycles for each in teesim.run(**experiment["set"]).enclaves)
    assert (row["enclaves.mean_cpu_cycles"], row["enclaves.most_cpu_cycles"]) == (
        (short + long) / 2,
        long,
    )
    assert row["overhead"] == pytest.approx(long / short - 1, rel=0.05)
