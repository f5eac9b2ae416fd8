"""A result and a report say what stands behind their preset's values."""

import re

import teesim
from teesim.common.sources import catalogue
from teesim.settings.presets import footing_of, load_platform

PLATFORM = """
extends = "visionfive2"
[set]
trap.cycles = { value = 9, source = "Measured with our scope" }
core.multiply_cycles = { value = 4, source = "our manual" }
core.divide_cycles = 7
"""


def footings(result):
    return {key: footing for footing, keys in result.footing.items() for key in keys}


def test_a_result_sorts_the_values_that_bore_on_it(tmp_path):
    (platform := tmp_path / "mine.toml").write_text(PLATFORM)
    found = footings(teesim.run("micro/hello", {"l2.size": 0}, tee="none", platform=platform))
    expected = {
        "trap.cycles": "measured",
        "dram.latency": "fitted",
        "core.multiply_cycles": "documented",
        "core.divide_cycles": "assumed",
        "l2.size": "changed",
    }
    assert expected.items() <= found.items()
    assert not {"l2.cycles", "coherence.cycles", "memory.pool"} & found.keys()


def test_a_report_counts_a_swept_value_as_changed(tmp_path):
    (file := tmp_path / "sweep.toml").write_text(
        '[set]\nworkload = "micro/hello"\ntee = "none"\n[axes]\n"l2.cycles" = [20, 17]\n'
    )
    teesim.sweep(file, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text().partition("<h2>Footing</h2>")[2]
    rows = dict(re.findall(r"<td>spike</td><td>(\w+)</td><td[^>]*>\d+</td><td>([^<]*)", page))
    assert rows["changed"] == "l2.cycles"
    assert "trap.cycles" in rows["assumed"] and "l2.cycles" not in rows["fitted"]


def test_no_documented_value_of_a_preset_hides_an_assumption():
    for name in catalogue("configs/platforms"):
        for key, source in load_platform(name).sources.items():
            if footing_of(source) == "documented":
                assert not re.search(r"\b(assum|fitted)", source, re.IGNORECASE), (name, key)
