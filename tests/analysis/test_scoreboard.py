"""All the papers at once: causes, the tally and the report."""

import pandas as pd
import pytest

import teesim
from teesim.analysis.claims import scoreboard
from teesim.analysis.claims.causes import judge_with_causes
from teesim.analysis.claims.claim import Claim
from teesim.analysis.claims.subject import Subject
from teesim.analysis.plots.figures import new_figure
from teesim.analysis.reports.subjects import subjects
from teesim.common.sources import catalogue
from teesim.experiments.experiment import Experiment
from teesim.workflows.reproduce import select

CLAIM = Claim("paper/fig/time", "value", "300 cycles", 300, note="A note")


def judged(ours, supposing):
    def judge(table):
        return [CLAIM.judged(each, str(each)) for each in table.query("experiment == 'p/f'")["n"]]

    parts = [Experiment("p/f"), Experiment("p/f.if-slow", "If it is slow")]
    table = pd.DataFrame({"experiment": ["p/f", "p/f.if-slow"], "n": [ours, supposing]})
    (row,) = judge_with_causes(judge, table, parts)
    assert row["simulated"] == str(ours)
    return row["verdict"], row["cause"]


@pytest.mark.parametrize(
    ("supposing", "cause"),
    [
        (250, "If it is slow, p/f.if-slow gives 250, which agrees. A note"),
        (900, "If it is slow, p/f.if-slow gives 900, and the published value lies between. A note"),
        (150, "unexplained. A note. If it is slow, p/f.if-slow gives 150"),
        (100, "unexplained. A note"),
    ],
)
def test_a_what_if_may_give_a_cause_but_never_the_verdict(supposing, cause):
    assert judged(100, supposing) == ("differs", cause)
    assert judged(300, supposing) == ("agrees", "A note")


def test_each_what_if_stands_in_for_a_part():
    names = catalogue("configs/experiments")
    replaced = {name.partition(".if-")[0] for name in names if ".if-" in name}
    assert replaced and replaced <= names.keys()


def test_the_tally_counts_each_claim_once():
    rows = [
        ("a/1", "agrees", "unexplained is no matter here"),
        ("a/2", "differs", "unexplained: tried"),
        ("b/1", "differs", "a cause"),
        ("b/2", "differs", "another"),
    ]
    tally = scoreboard.tally(pd.DataFrame(rows, columns=["id", "verdict", "cause"]))
    assert tally.to_numpy().tolist() == [["a", 1, 0, 1, 0], ["b", 0, 2, 0, 0], ["all", 1, 2, 1, 0]]


def test_all_is_the_papers_and_the_comparisons(monkeypatch):
    monkeypatch.setattr("teesim.workflows.reproduce.why_unavailable", lambda name: None)
    monkeypatch.setattr("teesim.hosts.linux.build.why_no_linux", lambda: None)
    papers = {each.name.partition("/")[0] for each in select("all", {}).experiments}
    assert "compare" in papers and papers == subjects().keys() - {"validation", "crosscheck"}


class OneClaim:
    def __init__(self, name):
        self.claim = Claim(f"{name}/exit", "at-most", "it succeeds", 0)

    def grid(self, table):
        return table[["exit_code"]]

    def draw(self, table, note):
        return new_figure("", note)[0]

    def judge(self, table):
        return [self.claim.judged(table["exit_code"].max(), "0")]


def test_several_papers_get_one_report_that_opens_with_the_tally(tmp_path, monkeypatch):
    file, out = tmp_path / "hello.toml", tmp_path / "out"
    file.write_text('description = "Greeting"\n[set]\nworkload = "micro/hello"\ntee = "none"')
    page = {"second.md": lambda findings: findings.experiments[0].name}
    papers = {"one": Subject("one", OneClaim), "two": Subject("two", OneClaim, page)}
    files = dict.fromkeys(["one/fig1", "two/fig1"], file)
    monkeypatch.setattr("teesim.analysis.reports.subjects.subjects", lambda: papers)
    monkeypatch.setattr("teesim.workflows.reproduce.catalogue", lambda folder: files)

    assert list(teesim.reproduce("all", out)["id"]) == ["one/fig1/exit", "two/fig1/exit"]
    tally = pd.read_csv(out / "scoreboard.csv", index_col="paper")
    assert tally["agrees"].to_dict() == {"one": 1, "two": 1, "all": 2}
    assert (out / "second.md").read_text() == "two/fig1"
    report = (out / "report.html").read_text(encoding="utf-8")
    assert report.index("Verdicts by paper") < report.index("<h3>Claims") < report.index("Greeting")
