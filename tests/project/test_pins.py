"""Cycles, counters and output are as pinned. After a change that is meant to move them, run
`make pins`, and read the diff."""

import json

import pytest

from tests.support.pins import FILES, record

PINS = [
    pytest.param(pin, id=f"{file.parent.name}-{index}")
    for file in FILES
    for index, pin in enumerate(json.loads(file.read_text()))
]


@pytest.mark.parametrize("pin", PINS)
def test_the_result_is_as_pinned(pin):
    assert pin["status"] == "ok"
    assert record(pin["given"]) == pin
