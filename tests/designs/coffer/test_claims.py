"""COFFER's analyses on made-up tables on both sides of each bound."""

import fnmatch
import itertools
import re

import pandas as pd
import pytest

from teesim.analysis.papers.coffer import (
    CLAIMS,
    fig6a,
    fig6b,
    fig7,
    fig8,
    fig9a,
    fig9b,
    table5,
    table6,
)
from teesim.build.cache import sources
from teesim.workflows.reproduce import select

ANALYSES = {
    each.NAME: each
    for each in (
        *(fig6a, fig6b, fig7, fig8),
        *(fig9a, fig9b, table5, table6),
    )
}
BUILT_IN = {"host": "builtin"}
FINE = {
    **{"status": "ok", "exit_code": 0, "overhead": 0.001, "overhead_total": 0.002},
    **{"enclaves.mean_cpu_cycles": 1000, "enclaves.most_cpu_cycles": 1001},
    **{"lpmp.faults": 10, "phases.run": 1000, "memory.chunks": 100, "memory.adjacent_fallbacks": 0},
}


@pytest.fixture(autouse=True)
def packages_at_hand(monkeypatch):
    monkeypatch.setattr("teesim.workflows.reproduce.why_unavailable", lambda name: None)
    monkeypatch.setattr("teesim.hosts.linux.build.why_no_linux", lambda: None)


def made_up(figure, *changes, overrides=BUILT_IN):
    """The figure's real points, all FINE but for `changes`: pairs of a query and its values."""
    table = pd.DataFrame(
        {"experiment": each.name, "enclaves.peak_live": axes.get("enclaves", 1)} | axes | FINE
        for each in select(f"coffer/{figure}", overrides).experiments
        for axes in each.points()
    )
    if "args" in table:
        table["args"] = table["args"].map(" ".join)
    for query, values in changes:
        chosen = table.eval(query, engine="python")
        assert chosen.any(), query
        for column, value in values.items():
            table[column] = table[column].mask(chosen, value)
    return table


def judged(figure, *changes):
    rows = ANALYSES[f"coffer/{figure}"].judge(made_up(figure, *changes))
    return {row["id"].rpartition("/")[2]: row for row in rows}


def of(part, query="status == 'ok'"):
    return f"experiment == 'coffer/{part}' and {query}"


@pytest.mark.parametrize(
    ("claim", "points", "column", "agrees", "differs"),
    [
        ("fig6a/mean", of("fig6a", "enclaves == 2048"), "overhead", 0.01, 0.011),
        ("fig6a/slowest", of("fig6a", "enclaves == 4"), "enclaves.most_cpu_cycles", 1008, 1010),
        ("fig6b/typical", of("fig6b"), "overhead", 0.041, 0.039),
        ("fig6b/most", "`param.buffer` == 2 ** 29", "overhead", 0.07, 0.071),
        (
            "fig7/platforms",
            "platform == 'nanhu' and workload == 'rv8/qsort'",
            "status",
            "ok",
            "limit",
        ),
        ("fig8/both-stress-ng", "workload == 'stress-ng/vm-write64'", "overhead", 0.03, 0.031),
        ("fig8/plain-swap", "workload == 'stress-ng/vm-swap'", "overhead", 359, 358),
        ("fig8/split-beats-tlb", of("fig8.swap", "`lpmp.flush` == 'page'"), "overhead", 1, 0),
        ("fig9a/overhead", of("fig9a", "workload == 'rv8/aes'"), "overhead_total", 0.05, 0.051),
        ("fig9a/primes", "workload == 'rv8/primes'", "overhead", -0.01, 0.01),
        ("fig9a/qsort", "workload == 'rv8/qsort'", "overhead", -0.01, 0.01),
        ("fig9b/darknet", "workload == 'darknet'", "overhead", 0.05, 0.051),
        ("fig9b/sqlite", "workload != 'darknet'", "overhead", 0.021, 0.019),
        ("fig9b/sqlite-reads", "workload == 'sqlite/readseq'", "overhead", 0.049, 0.051),
        ("fig9b/sqlite-writes", "workload == 'sqlite/fillrandom'", "overhead", 0.15, 0.151),
        ("table6/keystone-enclaves", of("table6", "enclaves > 8"), "status", "unsupported", "ok"),
        ("table6/coffer-enclaves", of("table6.many"), "enclaves.peak_live", 2001, 1999),
        ("table6/keystone-segments", "`memory.fragmentation` == 1", "status", "unsupported", "ok"),
        ("table6/coffer-segments", of("table6.segments"), "memory.adjacent_fallbacks", 84, 85),
        ("table6/keystone-rv8", of("table6.rv8", "tee == 'keystone'"), "overhead", 0.009, 0.011),
    ],
)
def test_each_claim_on_both_sides_of_its_bound(claim, points, column, agrees, differs):
    figure, name = claim.split("/")
    good, bad = (judged(figure, (points, {column: value}))[name] for value in (agrees, differs))
    assert (good["verdict"], bad["verdict"]) == ("agrees", "differs")
    assert bad["cause"]


@pytest.mark.parametrize(
    ("claim", "column", "part"),
    [
        ("fig6a/mean", "overhead", "fig6a.full-size"),
        ("fig9a/overhead", "overhead_total", "fig9a.unverified"),
        ("table6/keystone-rv8", "overhead", "table6.unverified"),
    ],
)
def test_a_cause_is_named_only_if_its_experiment_shows_it(claim, column, part):
    figure, name = claim.split("/")
    shown = judged(figure, (f"experiment != 'coffer/{part}'", {column: 0.5}))[name]
    assert f"coffer/{part} gives" in shown["cause"]
    everywhere = ("status == 'ok'", {"overhead": 0.5, "overhead_total": 0.5})
    assert judged(figure, everywhere)[name]["cause"].startswith("unexplained")


def test_a_verdict_that_rests_on_the_size_of_swaps_buffer_is_marked():
    claim = judged("fig8", (of("fig8.reach"), {"overhead": 0.5}))["both-stress-ng"]
    assert claim["verdict"] == "agrees" and "fig8.reach gives 50%" in claim["cause"]


def test_a_verdict_that_rests_on_the_second_level_tlb_is_marked_and_drawn():
    slow = (of("fig8.swap"), {"overhead": 0.4})
    claim = judged("fig8", slow)["both-stress-ng"]
    assert claim["verdict"] == "differs" and "fig8.l2tlb gives 0% with l2tlb." in claim["cause"]
    (plot, *_) = fig8.draw(made_up("fig8", slow), "").axes
    assert [0.1, 40] in [list(line.get_ydata()) for line in plot.lines]


def test_every_published_number_has_a_row():
    rows = [row for name in ANALYSES for row in judged(name.removeprefix("coffer/")).values()]
    assert sorted(row["id"] for row in rows) == sorted(CLAIMS)
    for row in rows:
        assert (row["verdict"] == "not-simulable") == ("table5" in row["id"])
        assert "built-in host" in row["cause"] or "Linux" not in row["published"]


@pytest.mark.parametrize("name", ANALYSES)
def test_a_figure_is_drawn_and_nothing_agrees_when_every_run_failed(name):
    table = made_up(name.removeprefix("coffer/")).drop(columns=[*FINE, "enclaves.peak_live"])
    table = table.assign(status="error", overhead=float("nan"), overhead_total=float("nan"))
    table["exit_code"] = pd.Series(dtype="Int64")
    analysis = ANALYSES[name]
    assert len(analysis.grid(table)) and analysis.draw(table, "").axes
    assert "agrees" not in [row["verdict"] for row in analysis.judge(table)]


def test_all_of_coffers_privileged_code_is_counted_and_no_other():
    owners = {file: table5.component_of(file) for file in sources("firmware/**/*.c")}
    assert set(owners.values()) == {*table5.COMPONENTS, None}
    others = r"firmware/(host|audit|monitor/(designs/(?!coffer/)|hypervisor|opensbi))"
    for file, owner in owners.items():
        assert (not owner) == bool(re.match(rf"{others}|.*/policies/(?!mru)", file)), file


def test_a_pattern_that_a_move_has_left_behind_is_noticed():
    files = [file.removeprefix("firmware/") for file in sources("firmware/**/*.*")]
    patterns = itertools.chain(*table5.COMPONENTS.values())
    assert [each for each in patterns if not fnmatch.filter(files, each)] == []


def test_where_linux_has_run_it_is_what_is_judged():
    slow = (of("fig9b.linux", "workload == 'darknet'"), {"overhead": 0.2})
    table = made_up("fig9b", slow, overrides={})
    row = fig9b.judge(table)[0]
    assert row["verdict"] == "differs" and "coffer/fig9b gives 0%" in row["cause"]
    assert row["cause"].endswith("with Linux too")
    assert list(fig9b.grid(table).iloc[0, 1:]) == ["0%", "0%", "20%", "0%"]
    assert judged("fig9b")["darknet"]["cause"].endswith("with the built-in host")
