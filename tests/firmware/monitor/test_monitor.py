"""The monitor under hosts and runtimes that break its rules."""

from collections import Counter

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.common.layouts import LOG_BASE, LOG_SIZE, Record, RecordKind
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import boot, musl_program
from tests.support.cases import case_id, cases
from tests.support.probes import TARGETS, probe, probing_job, reach_for, with_first_runtime
from tests.support.scenarios import scenario_job

PROBED = list(dict.fromkeys(case["tee"] for case in cases("PROBED")))


@pytest.mark.parametrize("tee", PROBED)
@pytest.mark.parametrize("address", [*TARGETS.values(), TARGETS["a neighbour"] + 1])
def test_a_foreign_address_ends_that_enclave_alone(tee, address):
    result = reach_for(address, {"tee": tee})
    assert [enclave.exit_code for enclave in result.enclaves] == [139, 0]
    assert result.status == "error"
    assert result.reason.startswith("enclave 1: the monitor ended it for a forbidden access")


@pytest.mark.parametrize("settings", cases("UNPROTECTED"), ids=case_id)
def test_without_protection_the_same_access_succeeds(settings):
    result = reach_for(TARGETS["a neighbour"], settings)
    assert (result.status, result.exit_code) == ("ok", 0)


def test_a_user_mode_enclave_maps_only_what_is_its_own():
    job = job_for({"workload": "micro/hello", "runtime.port": "user"})
    result = measure(with_first_runtime(job, "rogue_user_runtime"))
    assert (result.status, result.exit_code) == ("ok", 0)


@pytest.mark.parametrize("settings", cases("PROBED"), ids=case_id)
def test_calls_switches_scrubbing_and_capacity_hold_against_a_probing_host(settings):
    log = probe(settings)
    assert (log.failures, log.stdout[0]) == ([], b"checked")
    assert log.counters["enclaves.completed"] == 5


@pytest.mark.needs("qemu-system-riscv64")
def test_they_hold_on_qemu_too_which_has_a_real_senvcfg(tmp_path):
    log = boot(
        stock.qemu_command, probing_job({"memory.pool": "8MiB", "enclaves": 4}, "5ms"), tmp_path
    )
    # QEMU's time is the host's, so how often it preempts is left open.
    failures = [text for _, text in log.failures if text != "pauses > 2"]
    assert (failures, log.stdout[0]) == ([], b"checked")


@pytest.mark.parametrize("tee", PROBED)
@pytest.mark.parametrize("entries", [0, 1, 2])
def test_a_tee_refuses_fewer_than_three_pmp_entries(tee, entries):
    result = teesim.run("micro/hello", {"pmp.entries": entries}, tee=tee)
    assert result.status == "unsupported" and f"pmp.entries={entries}" in result.reason


def test_a_full_log_keeps_room_for_what_every_enclave_has_to_say():
    job = scenario_job("log_kinds", {"harts": 1})
    (log,) = simulate(job, [range(LOG_BASE, LOG_BASE + LOG_SIZE)]).dumps
    position, kinds = 0, Counter()
    while (record := Record.read(log, position)).magic:
        kinds[record.kind] += 1
        position += Record.SIZE + record.size
    expected = {"FILE": 1, "FILE_DATA": 1, "EXIT": 1}
    expected |= {"MODULE": 6 * 4096, "REPORT": 4096, "CLIENT_EXIT": 4096}
    assert kinds == {RecordKind[f"RECORD_{name}"]: count for name, count in expected.items()}


@pytest.mark.parametrize("port", ["supervisor", "user"])
def test_preemption_keeps_each_enclaves_floating_point_state(port):
    programs = [musl_program("floating", f"-DROUNDING={mode}") for mode in (1, 3)]
    alone = teesim.run(programs[0])
    busy = {"scheduler.tick": "20us", "scheduler.slice": 2, "runtime.port": port}
    shared = teesim.run(programs, busy, enclaves=3)
    assert shared.stdout == alone.stdout != teesim.run(programs[1]).stdout
    assert shared.counters["scheduler.preemptions"] > 30


def test_the_timer_ticks_and_yields_as_set():
    settings = {"scheduler.tick": "100us", "scheduler.slice": 5, "runtime.verify": False}
    result = teesim.run("rv8/sha512", settings, args="20000")
    ticks = result.counters["traps.interrupts"]
    assert ticks == pytest.approx(result.phases["run"] / 120_000, rel=0.06)
    assert result.counters["scheduler.preemptions"] == ticks // 5


def test_time_is_fully_accounted_for():
    result = teesim.run(
        ["rv8/sha512", "rv8/dhrystone"], {"scheduler.tick": "10us"}, enclaves=3, args="5000"
    )
    assert sum(result.phases.values()) == sum(result.breakdown.values()) == result.cycles
    first, second, third = result.enclaves
    assert first.cpu_cycles == pytest.approx(third.cpu_cycles, rel=0.02)
    assert second.completion_seconds < first.completion_seconds < result.seconds
    assert sum(each.cpu_cycles for each in result.enclaves) == pytest.approx(
        result.phases["run"], rel=0.01
    )
    assert result.counters["memory.ownership_changes"] == 2 * result.counters["memory.chunks"]
