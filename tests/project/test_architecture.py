"""C and C++ code includes only what lies beneath it. import-linter does the same for Python."""

import re

import pytest

from teesim.build.cache import sources
from teesim.common.sources import ROOT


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
