"""The figures of a table: those that suit its axes, and those that a [plot] asks for."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.colors import to_hex

import teesim
from teesim import plot as figure_of
from teesim.analysis.plots.drawing import draw
from teesim.analysis.plots.figures import brief
from teesim.analysis.plots.saving import Saver, page_for
from teesim.analysis.plots.stacks import cycle_stacks
from teesim.common.sources import ROOT
from teesim.experiments.columns import KNOWN, OF_EACH_ENCLAVE, SPLITS
from teesim.experiments.lineup import lineup
from teesim.experiments.plots import Plot, parse_plot
from tests.support import cli, first

STUDY = """
[set]
workload = "micro/random"
args = "4 200"
runtime.verify = false
[axes]
enclaves = [1, 2]
l2.cycles = [10, 40]
[baseline]
tee = "none"
"""
PLOTS = """
[[plot]]
x = "l2.cycles"
y = "Access_Cycles"
y_label = "An access, in $cycles"
[[plot]]
name = "spread"
y = "enclaves.cpu_cycles"
"""


def grid(**axes):
    """Made-up results."""
    names = [name.replace("_", ".") for name in axes]
    table = pd.MultiIndex.from_product(list(axes.values()), names=names).to_frame(index=False)
    cycles = pd.Series(range(1, len(table) + 1)) * 1000
    parts = {"breakdown.issue": cycles - 10, "breakdown.tlb": 10, "owners.program": cycles}
    return table.assign(
        experiment="", status="ok", reason=None, exit_code=0, cycles=cycles, **parts
    )


def kind_of(plot):
    meshes = [each for each in plot.collections if type(each).__name__ == "QuadMesh"]
    return "heat map" if meshes else "bars" if plot.patches else "lines"


@pytest.mark.parametrize(
    ("axes", "kinds"),
    [
        ({"tee": ["none"]}, ["bars"]),
        ({"workload": ["a", "b", "c"], "harts": [1, 2]}, ["bars"]),
        ({"harts": [1, 2, 4], "tee": ["none", "keystone"], "seed": [1, 2, 3]}, ["lines"]),
        ({"harts": [1, 2, 4], "tee": ["none", "keystone"], "workload": ["a", "b"]}, ["lines"] * 2),
        ({"harts": [1, 2, 4], "pmp_entries": [4, 8, 16]}, ["heat map"]),
    ],
)
def test_the_plot_suits_the_axes(axes, kinds):
    plots = [each for each in figure_of(grid(**axes)).axes if each.get_subplotspec()]
    assert [kind_of(each) for each in plots if each.get_label() != "<colorbar>"] == kinds


def test_a_design_keeps_its_colour():
    bars = figure_of(grid(tee=["keystone", "coffer"], workload=["a", "b"])).axes[0]
    lines = figure_of(grid(tee=["none", "keystone"], harts=[1, 2, 3])).axes[0]
    line = next(each for each in lines.get_lines() if each.get_label() == "keystone")
    drawn = {to_hex(bars.patches[0].get_facecolor()), to_hex(line.get_color())}
    assert drawn == {to_hex(lineup()["keystone"].colour)}


def test_ticks_that_lie_close_keep_their_digits():
    assert [brief("cycles", each) for each in (17_250_000, 17_255_000, 999)] == [
        "17.25M",
        "17.255M",
        "999",
    ]
    assert [brief("overhead", each) for each in (0.07, -1e-18, 12.345)] == ["7%", "0%", "1,234.5%"]


def test_a_stack_is_as_long_as_its_run():
    for plot in cycle_stacks(grid(harts=[1, 2]), "", "").axes:
        assert [bar.get_x() + bar.get_width() for bar in plot.containers[-1]] == [1000, 2000]


def values_drawn(figure):
    plots = [each for each in figure.axes if each.get_label() != "<colorbar>"]
    found = [bar.get_height() for plot in plots for bar in plot.patches]
    found += [y for plot in plots for line in plot.lines for y in line.get_ydata()]
    meshes = (each for plot in plots for each in plot.collections if each.get_array() is not None)
    return {*found, *(value for each in meshes for value in each.get_array().compressed())}


@pytest.mark.parametrize(
    "axes",
    first(
        2,
        [
            {"harts": [1, 2, 4], "pmp_entries": [4, 8, 16], "dtlb_entries": [8, 16, 32]},
            {"workload": [f"/{'long/' * 9}{n}/w" for n in range(23)], "tee": ["none", "keystone"]},
            {"harts": [1, 2, 4], "tee": ["none", "keystone"], "workload": list("abcdefghijklm")},
            {
                "harts": [1, 2, 4],
                "tee": ["none", "keystone"],
                "workload": list(map(str, range(60))),
            },
        ],
    ),
)
def test_every_point_is_drawn_and_no_label_is_clipped(axes):
    table = grid(**axes)
    chart, stacks = figure_of(table), cycle_stacks(table, "", "")
    assert values_drawn(chart) >= set(table["cycles"])
    assert stacks.axes[0].dataLim.x1 == table["cycles"].max()
    assert stacks.axes[0].get_ylim()[0] > len(table) - 1
    for figure in (chart, stacks):
        assert page_for(figure).bounds == pytest.approx(figure.bbox_inches.bounds, abs=0.03)


def test_characters_that_the_font_lacks_give_one_line(capsys, recwarn):
    saver = Saver()
    for _ in range(2):
        saver.files_of(draw(grid(tee=["none"]), Plot(), "内存碎片的开销"))
    assert not recwarn and len(capsys.readouterr().err.splitlines()) == 1


def curves(plot):
    named = (each for each in plot.lines if not each.get_label().startswith("_"))
    return {each.get_label(): list(map(tuple, each.get_xydata())) for each in named}


def test_x_series_and_panels_go_where_they_are_told():
    table = grid(harts=[1, 2], enclaves=[4, 8], tee=["none", "keystone"])
    keys = {"x": "enclaves", "series": "harts", "panels": "tee", "x_label": "How many"}
    none, keystone = figure_of(table, kind="lines", y_label="Time", log="y", **keys).axes
    assert (none.get_title(), keystone.get_title()) == ("none", "keystone")
    assert curves(keystone) == {"1": [(4, 2000), (8, 4000)], "2": [(4, 6000), (8, 8000)]}
    assert (none.get_xlabel(), none.get_ylabel(), none.get_yscale()) == ("How many", "Time", "log")


@pytest.mark.parametrize("kind", ["lines", "bars", "heat map"])
def test_an_axis_with_no_place_is_not_averaged_away(kind):
    table = grid(harts=[1, 2], enclaves=[4, 8], tee=["none", "keystone"])
    assert values_drawn(figure_of(table, kind=kind, x="harts")) >= set(table["cycles"])


def test_of_axes_that_move_together_either_can_be_drawn():
    table = grid(l2_size=[1 << 18, 1 << 19, 1 << 20]).assign(**{"l2.cycles": [12, 14, 17]})
    (plot,) = figure_of(table, x="l2.cycles").axes
    assert list(plot.lines[0].get_xdata()) == [12, 14, 17]


def test_a_curve_of_one_result_against_another_runs_along_its_axis():
    table = grid(tee=["none", "keystone"], enclaves=[4, 1, 2]).assign(rate=[9, 5, 7, 3, 1, 2])
    (plot,) = figure_of(table, x="metrics.rate", y="cycles").axes
    assert curves(plot)["none"] == [(5, 2000), (7, 3000), (9, 1000)]


def test_whiskers_are_the_intervals_of_the_means():
    table = grid(harts=[1, 2], seed=[1, 2, 3])
    for kind in ("lines", "bars"):
        (plot,) = figure_of(table, kind=kind, x="harts").axes
        (low, high), _ = (each[:, 1] for each in plot.collections[0].get_segments())
        assert (low, high) == pytest.approx((2000 - 2484, 2000 + 2484), abs=1)


def test_a_heat_map_takes_its_rows_from_y_or_from_the_series():
    table = grid(tee=["none", "keystone"], harts=[2, 1])
    for keys in ({"y": "tee"}, {"kind": "heatmap", "series": "tee", "y": "cycles"}):
        plot = figure_of(table, x="harts", **keys).axes[0]
        assert plot.collections[0].get_array().tolist() == [[2000, 1000], [4000, 3000]]


def test_stacks_have_the_parts_that_are_named():
    table = grid(harts=[1, 2])
    for keys in (
        {"kind": "stacked causes"},
        {"kind": "stack", "y": "breakdown.issue, breakdown.tlb"},
    ):
        issue, tlb = figure_of(table, x="harts", **keys).axes[0].containers
        assert [(bar.get_y(), bar.get_height()) for bar in tlb] == [(990, 10), (1990, 10)]
        assert [bar.get_height() for bar in issue] == [990, 1990]


def test_a_distribution_is_over_the_axes_that_it_does_not_name():
    table = grid(tee=["none", "keystone"], seed=[1, 2, 3, 4])
    (plot,) = figure_of(table, kind="cdf").axes
    assert curves(plot)["keystone"][1:] == [(5000, 0.25), (6000, 0.5), (7000, 0.75), (8000, 1)]
    (plot,) = figure_of(table, kind="distribution", x="tee").axes
    assert {y for line in plot.lines for y in line.get_ydata()} >= {1000, 2500, 4000, 6500}


@pytest.mark.parametrize("kind", first(1, ["bars", "lines", "heat map", "stacks", "distribution"]))
def test_a_figure_fits_a_column_with_text_that_can_be_read(kind):
    table = grid(tee=["none", "keystone"], enclaves=[1, 4, 16])
    table.loc[0, "status"], table.loc[1, "status"] = "unsupported", "limit"
    figure = figure_of(table, kind=kind, log=kind != "stacks", bare=True)
    assert page_for(figure).width == pytest.approx(3.33, abs=0.03)
    texts = figure.findobj(lambda each: hasattr(each, "get_fontsize") and each.get_text())
    assert min(each.get_fontsize() for each in texts) >= 6


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"x": "enclave"}, "x: unknown axis 'enclave'; did you mean 'enclaves'?"),
        ({"x": "pattern", "kind": "lines"}, "its axes are enclaves. For a result, write metrics"),
        ({"series": "harts"}, "series: harts is not an axis of this study; its axes are enclaves"),
        ({"panels": "pattern"}, "unknown axis 'pattern'; its axes are enclaves"),
        ({"y": "cycels"}, "did you mean 'cycles'? If a program reports it, write metrics.cycels"),
        ({"y": "phases.rnu"}, "did you mean 'phases.run'?"),
        ({"y": "overhead"}, "overhead needs a [baseline]"),
        ({"y": "baseline.cycles"}, "needs a [baseline]"),
        ({"y": "enclaves", "kind": "bars"}, "y: enclaves is an axis"),
        ({"x": "enclaves", "series": "enclaves"}, "enclaves is given twice"),
        ({"kind": "pie"}, "unknown kind 'pie'; use one of lines, bars"),
        ({"kind": "heat map"}, "a heat map needs two axes"),
        ({"ylabel": "Time"}, "did you mean 'y_label'?"),
        ({"log": 10}, "log: 10 is not allowed"),
        ({"name": "../figure"}, "name: '../figure' is not allowed"),
        ({"name": "Cycles"}, "give another name"),
        ({"y": "phases", "log": True}, "add up only on a linear scale"),
        ([{"name": "a"}, {"name": "A"}], "a is given twice"),
        ([{}, {"x": 3}], "[[plot]] number 2: x: 3 is not allowed"),
    ],
)
def test_a_wrong_plot_is_refused_before_anything_runs(keys, words, tmp_path, simulated):
    study = {"set": {"workload": "micro/hello"}, "axes": {"enclaves": [1, 2]}, "plot": keys}
    with pytest.raises(teesim.InputError, match=re.escape(words)):
        teesim.sweep(study, tmp_path / "out")
    assert not simulated and not (tmp_path / "out").exists()


def test_keys_are_read_as_users_type_them():
    typed = {
        "X": "TEE",
        "Kind": "Stacked Bars",
        "y": "Causes",
        "series": "harts, seed",
        "log": "no",
    }
    expected = Plot(("tee",), ("breakdown",), ("harts", "seed"), kind="stacks", log=())
    assert parse_plot(typed) == expected
    assert [parse_plot({"log": each}).log for each in (True, ["y", "x"])] == [("y",), ("x", "y")]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its file, its folder and what it printed."""
    file = tmp_path_factory.mktemp("plots") / "study.toml"
    file.write_text(STUDY + PLOTS)
    done = cli("sweep", file.name, cwd=file.parent)
    assert done.returncode == 0, done.stderr
    return file, file.parent / "results/study", done.stdout


def test_a_study_draws_and_prints_what_it_was_asked_for(study):
    _, folder, printed = study
    table, figures = teesim.load(folder), teesim.figures(folder)
    assert (
        {path.stem for path in folder.glob("*.pdf")} == {"figure", "spread", "cycles"} == {*figures}
    )
    assert values_drawn(figures["figure"]) >= set(table["access_cycles"])
    assert "An access, in $cycles" in (folder / "figure.svg").read_text()
    ElementTree.parse(folder / "spread.svg")
    assert "access_cycles" in printed.splitlines()[0].split()
    results = (teesim.rerun(f"{folder}:{each}") for each in table["id"][2:3])
    times = {enclave.cpu_cycles for result in results for enclave in result.enclaves}
    assert len(times) == 2 and times <= set(figures["spread"].axes[0].lines[0].get_xdata())


def test_the_table_has_the_baseline_and_every_column_that_is_called_known(study):
    table = teesim.load(study[1])
    ratios = table["access_cycles"] / table["baseline.access_cycles"]
    assert list(ratios - 1) == pytest.approx(list(table["overhead"]))
    assert list(table["cycles"] / table["baseline.cycles"] - 1) == list(table["overhead_total"])
    assert table.filter(like="baseline.phases.").sum(axis=1).equals(table["baseline.cycles"])
    assert set(KNOWN) - set(table) == set(OF_EACH_ENCLAVE)
    assert {each for each in table if each.partition(".")[0] in SPLITS} <= set(KNOWN)


def test_report_draws_an_edited_plot_and_keeps_it(study, simulated, capsys):
    file, folder, _ = study
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    file.write_text(STUDY + '[plot]\ny = "dtlb.mises"')
    with pytest.raises(teesim.InputError, match=r"did you mean .dtlb\.misses"):
        teesim.report(folder)
    assert before == {path: path.read_bytes() for path in folder.glob("*.*")}

    file.write_text(STUDY + '[plot]\ny = "dtlb.misses"\nname = "misses"')
    teesim.report(folder)
    assert {path.stem for path in folder.glob("*.pdf")} == {"misses", "cycles"} and not simulated
    file.write_text(STUDY.replace("enclaves", "harts") + '[plot]\nx = "harts"')
    assert "misses" in teesim.figures(folder) and "has changed" in capsys.readouterr().err


def test_a_misspelt_metric_costs_no_result(tmp_path):
    study = {"metric": "acess_cycles", "set": {"workload": "micro/random", "args": "4 200"}}
    with pytest.raises(teesim.InputError, match=r"metric: .* did you mean 'access_cycles'"):
        teesim.sweep(study, tmp_path)
    assert pd.read_csv(tmp_path / "results.csv")["access_cycles"][0] > 0


def test_the_guides_examples(tmp_path, monkeypatch):
    page = (ROOT / "docs/guides/figures.md").read_text(encoding="utf-8")
    study, program = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text(study)
    exec(program, names := {})
    assert set(names["table"]["status"]) == {"ok"} and "transfer" in names["figures"]
    assert b"Type3" not in (tmp_path / "mine.pdf").read_bytes()
