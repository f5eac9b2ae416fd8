"""C and C++ code includes only what lies below it. import-linter does the same for Python."""

import re
from pathlib import Path

import pytest

from teesim.build.cache import sources
from teesim.common.sources import ROOT, catalogue

FOR_ALL_MODELS = r"models/\w+\.h|firmware/include/"
COMMON = "common/|generated/|(include/)?teesim/"
DESIGNS = set(catalogue("configs/tees"))


def path_of(header, file):
    """As any other file would name it, if it lies beside this one."""
    beside = Path(file).parent / header
    return str(beside).removeprefix("firmware/") if (ROOT / beside).is_file() else header


def includes_in(folder):
    """Pairs of a file and a header of ours that it includes."""
    pairs = [
        (file, path_of(header, file))
        for file in sources(f"{folder}/**/*.[chS]", f"{folder}/**/*.cc")
        for header in re.findall(r'^\s*#\s*include "(.+)"', (ROOT / file).read_text(), re.MULTILINE)
    ]
    assert pairs
    return pairs


def design_of(path):
    """A design has its folders, and may have a header for programs."""
    if found := re.search(r"\bdesigns/([^/]+)/", path):
        return found[1]
    is_for_programs = Path(path).parent.name == "teesim"
    return Path(path).stem if is_for_programs and Path(path).stem in DESIGNS else None


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("models", "models/|generated/|firmware/include/"),
        ("models/support", f"models/support/|{FOR_ALL_MODELS}"),
        ("models/protection", f"models/(protection|support)/|{FOR_ALL_MODELS}"),
        ("models/memory", f"models/(memory|protection|support)/|{FOR_ALL_MODELS}"),
        ("models/devices", f"models/(devices|protection|support)/|{FOR_ALL_MODELS}"),
        ("models/mmu", f"models/(mmu|memory|protection|support)/|{FOR_ALL_MODELS}"),
        ("models/core", f"models/(core|memory|support)/|{FOR_ALL_MODELS}"),
        ("sim/common", "sim/common/|models/|firmware/include/"),
        ("sim/gem5", r"sim/(gem5|common)/|models/|firmware/common/layout\.h|pybind11/|.*\.hh$"),
        ("sim/rtl", r"sim/(rtl|common)/|models/|firmware/common/layout\.h|Vtop\.h"),
        ("firmware/common", COMMON),
        ("firmware/monitor", f"monitor/|{COMMON}"),
        ("firmware/monitor/core", f"monitor/core/|{COMMON}"),
        ("firmware/runtime", f"runtime/|{COMMON}"),
        ("firmware/host", f"host/|{COMMON}"),
    ],
)
def test_c_includes_flow_one_way(folder, allowed):
    assert not [pair for pair in includes_in(folder) if not re.match(allowed, pair[1])]


def test_only_its_adapter_sees_gem5():
    seeing = {file for file, header in includes_in("sim") if header.endswith(".hh")}
    assert {Path(file).parent for file in seeing} == {Path("sim/gem5/adapter")}


@pytest.mark.parametrize("folder", ["firmware", "models", "sim"])
def test_a_designs_headers_are_included_by_that_design_alone(folder):
    assert not [
        (file, header)
        for file, header in includes_in(folder)
        if design_of(header) not in (None, design_of(file))
    ]
