"""Enclaves' threads, their interrupts and timers, and channels."""

import pytest

from tests.support import SCATTERED
from tests.support.scenarios import run_scenario

PORTS = pytest.mark.parametrize("port", ["supervisor", "user"])


@pytest.mark.parametrize(
    ("tee", "port"), [("coffer", "supervisor"), ("keystone", "user"), ("none", "supervisor")]
)
@pytest.mark.parametrize("scenario", ["threads", "interrupts", "timers", "host_timer", "channels"])
def test_the_calls_do_as_the_abi_says(scenario, tee, port):
    run_scenario(scenario, {"tee": tee, "runtime.port": port})


@PORTS
@pytest.mark.parametrize("quantum", [20, 5000])
def test_one_threads_exit_ends_all_and_counts_once(port, quantum):
    log = run_scenario("exit_of_all", {"runtime.port": port, "interleave.cycles": quantum})
    assert (log.exit_codes, log.counters["enclaves.completed"]) == ({1: 42}, 1)


def test_ticks_disturb_no_timer():
    run_scenario("timers", {"scheduler.tick": "30us"})


def test_a_user_mode_enclave_has_address_spaces():
    run_scenario("spaces", {"runtime.port": "user", "interleave.cycles": 20})


@pytest.mark.parametrize(
    "settings",
    [
        {"lpmp.flush": "all", "interleave.cycles": 20},
        {"lpmp.flush": "all", "pmp.entries": 3, "runtime.port": "user"},
        {"lpmp.flush": "page", "lpmp.addressing": "auto"},
    ],
)
def test_threads_on_several_harts_share_scattered_chunks(settings):
    log = run_scenario("threads_share_chunks", SCATTERED | {"memory.pool": "1GiB"} | settings)
    assert log.counters["lpmp.faults"] > (3000 if settings["lpmp.flush"] == "all" else 30)
