"""A study says which axes changed nothing, and what rests on chance."""

import pandas as pd
import pytest

import teesim
from teesim.analysis.tables.findings import idle_axes
from teesim.analysis.tables.points import axes_of
from teesim.settings.events import EVENTS
from tests.support import cli

STUDY = """
metric = "phases.run"
[set]
workload = "micro/random"
args = "2 200"
runtime.verify = false
[axes]
memory.fragmentation = [0, 0.5]
scheduler.slice = [50, 100]
dram.latency = ["50ns", "200ns"]
"""


def test_a_study_names_its_idle_axes_and_marks_one_placement(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    lines = cli("sweep", "study.toml", cwd=tmp_path).stdout.splitlines()
    said = {line.split()[0]: line for line in lines if " changed " in line}
    assert list(said) == ["memory.fragmentation", "scheduler.slice"]
    assert "LPMP fault" in said["memory.fragmentation"]
    assert said["scheduler.slice"].endswith("there was no preemption at any point.")
    assert [line.endswith("one random") for line in lines[1:9]] == [False] * 4 + [True] * 4
    folder = tmp_path / "results/study"
    assert said["scheduler.slice"] in (folder / "report.html").read_text()
    assert "one random" in " ".join(teesim.plot(folder).get_supxlabel().split())

    table = teesim.load(folder)
    assert axes_of(table) == ["memory.fragmentation", "scheduler.slice", "dram.latency"]
    assert {event.counter for event in EVENTS} <= {x.removeprefix("counters.") for x in table}
    repeated = pd.concat([table.assign(seed=1), table.assign(seed=2)])
    assert "one random" not in " ".join(teesim.plot(repeated).get_supxlabel().split())


def made_up(cycles, preemptions=0, **changes):
    table = pd.DataFrame({"tee": list("aabb"), "scheduler.slice": [1, 2, 1, 2], "cycles": cycles})
    columns = {"scheduler.preemptions": preemptions, "phases.run": cycles, "id": list("wxyz")}
    columns |= {"experiment": "", "status": "ok", "reason": None, "exit_code": 0}
    return table.assign(**columns | changes)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (made_up([1000, 1000, 2000, 2000], id=list("xxyy")), "along it are the same run."),
        (made_up([1000, 1000, 2000, 2002], 50), "changed nothing: cycles moved by at most 0.1%."),
        (made_up([1000, 1000, 2000, 2060]), "changed little: cycles moved by at most 3.0%. The"),
        (made_up([1e6, 1e6, 2e6, 2e6], 4), "about one preemption in 250,000 cycles."),
        (made_up([1000, 1000, 2000, 2000], 50, **{"phases.run": 20}), "at most 2.0% of the cycles"),
        (made_up([1000, 1000, 2000, 2060], 50), None),
        (made_up([1000, 1000, 2000, 3000]), None),
        (made_up([1000, 1000, 2000, 2000], status=["ok", "ok", "ok", "limit"]), None),
        (made_up([1000, 0, 2000, 0], status=["ok", "unsupported"] * 2), None),
    ],
)
def test_an_axis_is_idle_only_if_it_is_so_at_every_point(table, words):
    said = idle_axes(table, ["cycles"], EVENTS)
    assert len(said) == bool(words) and all(words in each for each in said)
