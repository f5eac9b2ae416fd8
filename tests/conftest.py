import shutil

import pytest

from teesim.runner import batch


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a program is missing")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(program): the test runs this system program")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        if not shutil.which(marker.args[0]):
            stop = pytest.fail if item.config.getoption("--no-skips") else pytest.skip
            stop(f"{marker.args[0]} is not installed")


@pytest.fixture
def simulated(monkeypatch):
    """The settings of each point that is really simulated."""
    points, measure = [], batch.measure

    def recording(job, *more):
        points.append(job.point.settings)
        return measure(job, *more)

    monkeypatch.setattr(batch, "measure", recording)
    return points
