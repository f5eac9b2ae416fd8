"""What a study gives its reader: means, figures, the page, reruns and comparisons."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.colors import to_hex
from selenium import webdriver
from selenium.webdriver.common.by import By

import teesim
from teesim.analysis.plots.charts import sweep_figure
from teesim.analysis.plots.figures import brief
from teesim.analysis.plots.saving import Saver, page_for
from teesim.analysis.plots.stacks import cycle_stacks
from teesim.experiments.lineup import lineup
from teesim.settings.declarations import SETTINGS, show
from tests.support import cli, first, musl_program
from tests.support.cases import experiments_in

HOSTILE = '<img src=x onerror="document.title=1">\x1b[2J$\\frac{$'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its program prints its arguments, and fails."""
    out = tmp_path_factory.mktemp("a study")
    experiment = {
        "description": HOSTILE,
        "set": {"tee": "none", "env": ["A=b c"]},
        "axes": {
            "workload": ["micro/hello", musl_program("echo")],
            "args": [[HOSTILE, "it's"]],
            "l2.size": ["512KiB", "2MiB", "16KiB"],
        },
    }
    teesim.sweep(experiment, out)
    return out


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "background-networking component-update gpu quic sync dev-shm-usage"
    for flag in ("headless", "no-first-run", *(f"disable-{each}" for each in quiet.split())):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


@pytest.mark.needs("chromedriver")
def test_the_page_in_a_browser(folder, browser, tmp_path):
    def texts(selector):
        found = browser.find_elements(By.CSS_SELECTOR, selector)
        return [each.get_attribute("textContent") for each in found]

    shutil.copy(folder / "report.html", tmp_path)  # away from the other files
    browser.get((tmp_path / "report.html").as_uri())
    images = browser.find_elements(By.TAG_NAME, "img")
    assert [each.get_property("naturalWidth") > 0 for each in images] == [True, True]
    assert browser.title == "teesim: sweep" and not browser.get_log("browser")

    column = texts("th").index("l2.size") + 1
    sizes = ["16KiB", "16KiB", "512KiB", "512KiB", "2MiB", "2MiB"]
    for expected in (sizes, sizes[::-1]):
        browser.find_element(By.CSS_SELECTOR, f"th:nth-child({column}) button").click()
        assert texts(f"td:nth-child({column})")[: len(sizes)] == expected

    assert len(texts("dd")) == 3 and texts("dd")[0].startswith("exit code 3")
    assert HOSTILE.replace("\x1b", r"\x1b") in texts("pre")[0]

    row = dict(zip(texts("th"), texts(f"tbody tr:nth-child({len(sizes)}) td"), strict=False))
    command = (
        f'teesim() {{ {shlex.quote(sys.executable)} -m teesim "$@"; }}; {row["command"]} --json'
    )
    done = subprocess.run(["bash", "-c", command], capture_output=True, cwd=tmp_path)
    assert json.loads(done.stdout)["provenance"]["key"].startswith(row["id"][1:])


def test_figures_come_in_three_formats_and_the_report_comes_again(folder, tmp_path):
    shutil.copy(folder / "results.sqlite", tmp_path)
    assert cli("report", tmp_path).returncode == 0
    for name in ("report.html", "results.csv", "figure.pdf", "figure.svg", "cycles.png"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()
    assert b"Type3" not in (folder / "figure.pdf").read_bytes()
    ElementTree.parse(folder / "figure.svg")
    assert b"\x1b" not in (folder / "results.csv").read_bytes()
    teesim.report(tmp_path, bare=True)
    assert ["Simulated on" in (f / "figure.svg").read_text() for f in (folder, tmp_path)] == [1, 0]


def test_a_point_runs_again_from_its_id(folder):
    point = teesim.load(folder).iloc[-1]
    done = cli("rerun", f"{folder}:{point['id']}")
    assert "the same cycles and output" in done.stderr and f"{point['cycles']:,}" in done.stdout
    assert HOSTILE in done.stdout
    assert teesim.rerun(f"{folder}:{point['id'][:8]}", {"l2.cycles": 90}).cycles > point["cycles"]
    for wrong, words in ((f"{folder}:pffff0000", "no run has that id"), (point["id"], "DIR:ID")):
        with pytest.raises(teesim.InputError, match=words):
            teesim.rerun(wrong)


def test_a_points_command_leaves_out_what_is_only_for_other_points(tmp_path):
    experiment = {
        "set": {"param.operations": 2, "limit.instructions": 1000},
        "axes": {"workload": ["micro/hello", "micro/switches"]},
    }
    table = teesim.sweep(experiment, tmp_path)
    assert teesim.rerun(f"{tmp_path}:{table['id'][0]}").provenance["key"] == table["key"][0]


def test_a_value_in_a_command_reads_back_as_itself():
    pairs = [(key, each.default) for key, each in SETTINGS.items() if each.default is not None]
    for experiment in experiments_in("configs/experiments"):
        pairs += experiment.fixed.items()
        pairs += [(key, each) for key, values in experiment.axes.items() for each in values]
    for key, value in {repr(pair): pair for pair in pairs}.values():
        assert SETTINGS[key].kind.parse(show(key, value), Path()) == value, key


def test_compare_accounts_for_every_cycle(folder, tmp_path):
    table = teesim.load(folder)
    a, b = (f"{folder}:{each}" for each in table["id"][1:3])
    changes = teesim.compare(a, b).groupby("kind")["change"].sum()
    total = table["cycles"][2] - table["cycles"][1]
    assert total > 0 and list(changes[["phase", "cause", "owner"]]) == [total] * 3

    (tmp_path / "b.json").write_text(teesim.rerun(b).model_dump_json(), encoding="utf-8-sig")
    lines = [line.split() for line in cli("compare", a, tmp_path / "b.json").stdout.splitlines()]
    assert ["l2.size", "2MiB", "16KiB"] in lines
    assert next(line for line in lines if line[:1] == ["cause"])[1] in ("icache", "dcache")
    for wrong, words in ((folder, "has many points"), (folder / "results.csv", "not a result")):
        with pytest.raises(teesim.InputError, match=words):
            teesim.compare(a, wrong)


def test_compare_matches_the_points_of_two_studies(tmp_path):
    def sweep(name, counts, settings):
        experiment = {
            "set": {"workload": "micro/hello", "tee": "none"},
            "axes": {"enclaves": counts},
        }
        return teesim.sweep(experiment, tmp_path / name, settings=settings).set_index("enclaves")

    a, b = sweep("a", [1, 2, 3], {}), sweep("b", [3, 2], {"trap.extra_cycles": 10**5})
    table = teesim.compare(tmp_path / "a", tmp_path / "b")
    assert list(table["change"]) == list((b["cycles"] - a["cycles"])[[2, 3]])
    assert list(table["cause"]) == ["trap"] * 2
    assert "enclaves=3" in cli("compare", "a", "b", cwd=tmp_path).stdout


def test_repeats_give_students_intervals(tmp_path):
    settings = {"workload": "micro/random", "args": "8 500", "memory.fragmentation": 1, "seed": 5}
    table = teesim.sweep({"set": settings}, tmp_path, repeats=4)
    (_, mean), cycles = next(pd.read_csv(tmp_path / "means.csv").iterrows()), table["cycles"]
    assert list(table["seed"]) == [5, 6, 7, 8] and cycles.std() > 0
    assert mean["cycles"] == pytest.approx(cycles.mean())
    assert mean["cycles.ci95"] == pytest.approx(3.182 * cycles.std() / 2, rel=1e-3)

    table.loc[2, "exit_code"] = 1
    assert teesim.means(table)[["cycles", "cycles.ci95"]].isna().all(axis=None)
    with pytest.raises(teesim.InputError, match="keep one"):
        teesim.sweep({"set": settings}, tmp_path, repeats=2, axes={"seed": [1, 2]})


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
    plots = [each for each in sweep_figure(grid(**axes), "", "").axes if each.get_subplotspec()]
    assert [kind_of(each) for each in plots if each.get_label() != "<colorbar>"] == kinds


def test_a_design_keeps_its_colour():
    bars = sweep_figure(grid(tee=["keystone", "coffer"], workload=["a", "b"]), "", "").axes[0]
    lines = sweep_figure(grid(tee=["none", "keystone"], harts=[1, 2, 3]), "", "").axes[0]
    line = next(each for each in lines.get_lines() if each.get_label() == "tee=keystone")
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
    chart, stacks = sweep_figure(table, "", ""), cycle_stacks(table, "", "")
    assert values_drawn(chart) >= set(table["cycles"])
    assert stacks.axes[0].dataLim.x1 == table["cycles"].max()
    assert stacks.axes[0].get_ylim()[0] > len(table) - 1
    for figure in (chart, stacks):
        assert page_for(figure).bounds == pytest.approx(figure.bbox_inches.bounds, abs=0.03)


def test_characters_that_the_font_lacks_give_one_line(capsys, recwarn):
    saver = Saver()
    for _ in range(2):
        saver.files_of(sweep_figure(grid(tee=["none"]), "内存碎片的开销", ""))
    assert not recwarn and len(capsys.readouterr().err.splitlines()) == 1
