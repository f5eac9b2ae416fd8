"""Memory and devices that change hands, the pool's boundary, and how many enclaves fit."""

import statistics
import struct

import pytest

import teesim
from teesim.backends.spike import stock
from tests.support import PLATFORMS, SCATTERED, boot, musl_program
from tests.support.cases import case_id, cases
from tests.support.scenarios import run_scenario, scenario_job

PORTS = pytest.mark.parametrize("port", ["supervisor", "user"])


@pytest.mark.parametrize(("port", "killed"), [("supervisor", [1, 2]), ("user", [])])
def test_a_chunk_has_one_owner_wherever_it_goes(port, killed):
    log = run_scenario("transfers", {"runtime.port": port}, killed)
    assert log.counters["memory.transferred_chunks"] == 6


@pytest.mark.parametrize("quantum", [20, 5000])
@pytest.mark.parametrize(("port", "killed"), [("supervisor", [1]), ("user", [])])
def test_a_transfer_reaches_threads_that_are_running(port, killed, quantum):
    run_scenario("revocation", {"runtime.port": port, "interleave.cycles": quantum}, killed)


@pytest.mark.parametrize(("port", "killed"), [("supervisor", [2]), ("user", [])])
def test_a_device_is_one_enclaves_until_that_is_destroyed(port, killed):
    settings = {"runtime.port": port, "lpmp.flush": "all", "memory.pool": "1GiB"}
    run_scenario("devices", SCATTERED | settings, killed)


@pytest.mark.parametrize("entries", [3, 8])
def test_the_pools_end_can_be_given_and_taken_again(entries):
    run_scenario("boundary", {"memory.pool": "12MiB", "pmp.entries": entries})


@PORTS
@pytest.mark.parametrize(("chunk", "moved"), [("2MiB", 4), ("64KiB", 128)])
def test_live_enclaves_move_out_of_the_way(port, chunk, moved):
    settings = {"runtime.port": port, "memory.chunk": chunk, "runtime.pages": "4KiB"}
    assert run_scenario("migration", settings).counters["memory.migrated_chunks"] == moved


@pytest.mark.parametrize(
    "settings", [SCATTERED | {"harts": 4}, {"harts": 2, "runtime.port": "user"}]
)
def test_a_linux_program_with_threads_and_a_child_does_not_notice_a_move(settings):
    reclaim = {"memory.pool": "128MiB", "memory.reclaim": "64MiB", "memory.reclaim_at": "80ms"}
    quick = {"runtime.verify": False, "scheduler.tick": "1ms", "scheduler.slice": 2}
    result = teesim.run(
        musl_program("restless"), reclaim | quick | settings, enclaves=2, args="200"
    )
    assert (result.status, result.stdout) == ("ok", "kept by 4\n"), result.reason
    assert [each.exit_code for each in result.enclaves] == [0, 0]
    assert result.counters["enclaves.threads_started"] == 2 * (settings["harts"] - 1)
    assert result.counters["memory.migrated_chunks"] >= 4


@pytest.mark.needs("qemu-system-riscv64")
@pytest.mark.parametrize(("settings", "scenario"), cases("ON_QEMU"), ids=case_id)
def test_ownership_holds_on_qemu_too(scenario, settings, tmp_path):
    log = boot(stock.qemu_command, scenario_job(scenario, settings | {"harts": 2}), tmp_path)
    assert (log.failures, log.stdout[0].decode()) == ([], scenario)


def test_the_monitors_tables_fit_for_the_most_chunks():
    settings = {"memory.pool": "16GiB", "memory.chunk": "64KiB", "runtime.pages": "4KiB"}
    assert teesim.run("micro/hello", settings | {"runtime.verify": False}).stdout == "hello\n"


@pytest.mark.parametrize("platform", [name for name in PLATFORMS if name != "unmatched"])
def test_no_platforms_tlb_or_cache_outlives_a_change(platform):
    run_scenario("revocation", {"platform": platform}, killed=[1])


@PORTS
def test_nothing_moves_under_a_runtime_that_is_at_work(port):
    assert (
        run_scenario("migration_waits", {"runtime.port": port}).counters["memory.migrated_chunks"]
        == 2
    )


@pytest.mark.parametrize(("settings", "capacity", "reason"), cases("CAPACITIES"), ids=case_id)
def test_a_refusal_names_the_limit_and_loses_nothing(settings, capacity, reason):
    full = {"memory.pool": "400MiB", "enclaves": capacity}
    log = run_scenario("capacity", full | settings)
    assert all(reason in text for _, text in log.unsupported) and len(log.unsupported) == 102


@pytest.mark.parametrize(("settings", "enclaves"), cases("CROWDS"), ids=case_id)
def test_the_last_enclaves_to_fill_the_pool_cost_what_the_first_did(settings, enclaves):
    log = run_scenario(
        "crowd", settings | {"memory.pool": enclaves * (4 << 20), "enclaves": enclaves}
    )
    cycles = [each for (each,) in struct.iter_unpack("<Q", log.stderr[0])]
    assert statistics.mean(cycles[-64:]) < 1.05 * statistics.mean(cycles[64:128])
