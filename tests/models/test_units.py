"""The models one at a time: runs each case of the C++ tests in units/, which use doctest."""

import re
import subprocess

import pytest

from teesim.backends.spike.build import build_with_models
from teesim.build.cache import sources
from teesim.common.sources import ROOT

FILES = sources("tests/models/units/*.cc")
TITLES = re.findall(r'TEST_CASE\("(.+)"\)', "".join((ROOT / each).read_text() for each in FILES))


@pytest.fixture(scope="module")
def program():
    return build_with_models("unit tests", FILES).path


@pytest.mark.parametrize("title", TITLES)
def test_model(program, title):
    pattern = title.replace(",", "?")  # a comma would begin another
    done = subprocess.run(
        [program, f"--test-case={pattern}"], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"test cases: +1 \| +1 passed", done.stdout), done.stdout
