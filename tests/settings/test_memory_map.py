"""A platform with 32 address bits, and one without the CSR `time`."""

import pytest

import teesim
from teesim.jobs.job import ram_of
from teesim.jobs.resolver import Resolver
from teesim.settings.declarations import parse_layers
from tests.support import musl_program

NARROW = {"memory.address_bits": 32, "core.time_csr": False}


def point_of(settings):
    return Resolver().resolve(parse_layers({"workload": "micro/hello"} | settings))


def test_the_default_pool_fits_and_a_larger_one_is_refused():
    point = point_of({"platform": "rocket"})
    assert not point.unsupported and ram_of(point).stop < 1 << 32
    large = {"platform": "rocket", "memory.pool": "4GiB"}
    assert "keep it below 1GiB, or raise memory.address_bits" in point_of(large).unsupported
    assert not point_of(large | {"memory.address_bits": 56}).unsupported


def test_linux_brings_the_hardware_that_it_needs_unless_told_otherwise():
    linux = {"platform": "rocket", "host": "linux"}
    assert not point_of(linux).unsupported and ram_of(point_of(linux)).stop > 1 << 32
    assert "does not run with Linux" in point_of(linux | NARROW).unsupported


@pytest.mark.parametrize("port", ["supervisor", "user"])
def test_the_monitor_serves_time_and_no_other_illegal_instruction(port):
    source = musl_program("read_time")
    settings = {"runtime.port": port, "runtime.verify": False}
    native, served = (teesim.run(source, settings | each) for each in ({}, NARROW))
    assert (native.status, native.exit_code) == (served.status, served.exit_code) == ("ok", 0)
    assert served.counters["traps.exceptions"] > native.counters["traps.exceptions"] + 100

    native, served = (
        teesim.run(source, settings | each | {"args": "write"}) for each in ({}, NARROW)
    )
    assert served.exit_code == native.exit_code != 0
