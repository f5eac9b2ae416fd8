import shutil

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a program is missing")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(program): the test runs this system program")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        if not shutil.which(marker.args[0]):
            stop = pytest.fail if item.config.getoption("--no-skips") else pytest.skip
            stop(f"{marker.args[0]} is not installed")
