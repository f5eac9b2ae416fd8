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
from selenium import webdriver
from selenium.webdriver.common.by import By

import teesim
from teesim.settings.declarations import SETTINGS, show
from tests.support import cli, musl_program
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
