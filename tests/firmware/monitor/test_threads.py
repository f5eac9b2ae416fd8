"""Enclaves' threads, their interrupts and timers, and channels."""

import pytest

from tests.support.cases import case_id, cases
from tests.support.scenarios import run_scenario

PORTS = pytest.mark.parametrize("port", ["supervisor", "user"])


@pytest.mark.parametrize("settings", cases("THREADS"), ids=case_id)
@pytest.mark.parametrize("scenario", ["threads", "interrupts", "timers", "host_timer", "channels"])
def test_the_calls_do_as_the_abi_says(scenario, settings):
    run_scenario(scenario, settings)


@PORTS
@pytest.mark.parametrize("quantum", [20, 5000])
def test_one_threads_exit_ends_all_and_counts_once(port, quantum):
    log = run_scenario("exit_of_all", {"runtime.port": port, "interleave.cycles": quantum})
    assert (log.exit_codes, log.counters["enclaves.completed"]) == ({1: 42}, 1)


def test_ticks_disturb_no_timer():
    run_scenario("timers", {"scheduler.tick": "30us"})


def test_a_user_mode_enclave_has_address_spaces():
    run_scenario("spaces", {"runtime.port": "user", "interleave.cycles": 20})
