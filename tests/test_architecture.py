"""Code depends only on its own stage of the flow, and on those before it."""

import ast
import re

import pytest

from teesim.build.cache import sources
from teesim.sources import ROOT

STAGES = {
    "settings": """errors sources settings workloads modes tweaks communication axes goals
        experiment metrics sampling study listing starting_points
        revision writing""",
    "artefacts": """build elf debian progress files libraries compiling commands images symbols
        keys
        program job linux.cpio linux.support gem5.installation gem5.description gem5.support""",
    "simulation": "boot launch sealing trees records spike stock memory linux gem5",
    "result": """result accesses encryption exits explain violations traces trust attestation
        region measure streams outputs display auditing""",
    "store": "database store folders planning recall merging pools parcels worker cluster batch",
    "analysis": "analysis",
    "commands": """search preview reproduction studies prebuild doctor api notebook cli
        __init__ __main__""",
}
RANK = {name: rank for rank, names in enumerate(STAGES.values()) for name in names.split()}


def rank_of(module):
    """A module that is in no stage is a KeyError."""
    parts = module.split(".")[1:]
    return RANK.get(".".join(parts[:2]), RANK[parts[0]])


def imported_by(file):
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_python_imports_flow_one_way():
    backwards = [
        (file, module)
        for file in sources("teesim/**/*.py")
        for module in imported_by(file)
        if module.startswith("teesim.")
        and rank_of(module) > rank_of(file.removesuffix(".py").replace("/", "."))
    ]
    assert not backwards


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("models", "models/|firmware/include/"),
        ("sim/common", "sim/common/|models/|firmware/include/"),
        ("firmware/runtime", "runtime/|common/|teesim/"),
        ("firmware/monitor/core", "monitor/core/|common/|teesim/"),
    ],
)
def test_c_includes_flow_one_way(folder, allowed):
    files = sources(f"{folder}/**/*.[ch]", f"{folder}/**/*.cc")
    included = {
        header
        for file in files
        for header in re.findall(r'^#include "(.+)"', (ROOT / file).read_text(), re.MULTILINE)
    }
    assert included and not [header for header in included if not re.match(allowed, header)]
