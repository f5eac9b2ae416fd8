"""The monitor under hosts and runtimes that break its rules."""

import struct
from collections import Counter
from dataclasses import replace

import pytest

import teesim
from teesim.backends.spike import backend as spike
from teesim.build import guest
from teesim.common.errors import InputError
from teesim.common.sources import firmware_constant
from teesim.jobs.records import read_log
from teesim.measure.measure import measure
from teesim.workflows import stock
from teesim.workflows.run import job_for
from tests.support import GUESTS, boot, musl_program
from tests.support.scenarios import scenario_job

POOL = firmware_constant("POOL_BASE")
SMALL = {"memory.region": "4MiB"}


def with_first_runtime(job, name):
    runtime = guest.link_runtime(f"test {name}", [f"{GUESTS}/firmware/{name}.c"])
    return replace(job, programs=[replace(job.programs[0], runtime=runtime), *job.programs[1:]])


def reach_for(address, settings):
    """The first of two enclaves reads `address`, which reaches it as the seed."""
    two = {"workload": ["micro/hello"] * 2, "enclaves": 2, "seed": address}
    return measure(with_first_runtime(job_for(two | SMALL | settings), "rogue_runtime"))


TARGETS = {
    "the monitor": firmware_constant("MONITOR_BASE"),
    "the host": firmware_constant("HOST_BASE"),
    "a neighbour": POOL + (2 << 30),
    "a free chunk": POOL + (1 << 30),
    "the timer": firmware_constant("CLINT_BASE") + 0x4000,
}


@pytest.mark.parametrize("tee", ["coffer", "keystone"])
@pytest.mark.parametrize("address", [*TARGETS.values(), TARGETS["a neighbour"] + 1])
def test_a_foreign_address_ends_that_enclave_alone(tee, address):
    result = reach_for(address, {"tee": tee})
    assert [enclave.exit_code for enclave in result.enclaves] == [139, 0]
    assert result.status == "error"
    assert result.reason.startswith("enclave 1: the monitor ended it for a forbidden access")


@pytest.mark.parametrize("settings", [{"tee": "none"}, {"pmp.enforce": False}])
def test_without_protection_the_same_access_succeeds(settings):
    result = reach_for(TARGETS["a neighbour"], settings)
    assert (result.status, result.exit_code) == ("ok", 0)


def test_a_user_mode_enclave_maps_only_what_is_its_own():
    job = job_for({"workload": "micro/hello", "runtime.port": "user"})
    result = measure(with_first_runtime(job, "rogue_user_runtime"))
    assert (result.status, result.exit_code) == ("ok", 0)


def probing_job(tee, pool, capacity, tick="50us"):
    settings = {"workload": "micro/hello", "tee": tee, "memory.pool": pool, "enclaves": capacity}
    job = job_for(settings | SMALL | {"scheduler.tick": tick, "scheduler.slice": 1})
    host = guest.build_host([f"{GUESTS}/firmware/probing_host.c"])
    monitor = guest.build_monitor(tee, job.point.effective.get("lpmp.policy"), host)
    return with_first_runtime(replace(job, firmware=monitor), "marking_runtime")


def probe(*arguments):
    return read_log(spike.simulate(probing_job(*arguments)).console)


@pytest.mark.parametrize(
    ("tee", "pool", "capacity"),
    [("coffer", "8MiB", 4), ("keystone", "8MiB", 2), ("keystone", "32MiB", 6)],
)
def test_calls_switches_scrubbing_and_capacity_hold_against_a_probing_host(tee, pool, capacity):
    log = probe(tee, pool, capacity)
    assert (log.failures, log.stdout[0]) == ([], b"checked")
    assert log.counters["enclaves.completed"] == 5


@pytest.mark.needs("qemu-system-riscv64")
def test_they_hold_on_qemu_too_which_has_a_real_senvcfg(tmp_path):
    log = boot(stock.qemu_command, probing_job("coffer", "8MiB", 4, "5ms"), tmp_path)
    # QEMU's time is the host's, so how often it preempts is left open.
    failures = [text for _, text in log.failures if text != "pauses > 2"]
    assert (failures, log.stdout[0]) == ([], b"checked")


def test_the_probing_host_sees_through_the_baseline():
    log = probe("none", "8MiB", 4)
    assert (0, "!can_read(POOL_BASE)") in log.failures
    assert (1, "chunk[100] == 0") in log.failures


@pytest.mark.parametrize(
    ("entries", "region", "capacity"),
    [(8, "4MiB", 6), (16, "4MiB", 14), (8, "6MiB", 3), (64, "4MiB", 62)],
)
def test_keystone_holds_as_many_enclaves_as_pmp_allows(entries, region, capacity):
    settings = {"tee": "keystone", "pmp.entries": entries, "memory.region": region}
    full = teesim.run("micro/hello", settings, enclaves=capacity)
    assert (full.status, full.counters["enclaves.completed"]) == ("ok", capacity)
    over = teesim.run("micro/hello", settings, enclaves=capacity + 1)
    assert over.status == "unsupported" and f"only {capacity} enclaves" in over.reason


@pytest.mark.parametrize("entries", [0, 1, 2])
def test_a_tee_refuses_fewer_than_three_pmp_entries(entries):
    none, *tees = (
        teesim.run("micro/hello", {"pmp.entries": entries}, tee=tee)
        for tee in ("none", "keystone", "coffer")
    )
    assert none.stdout == "hello\n"
    for result in tees:
        assert result.status == "unsupported" and f"pmp.entries={entries}" in result.reason


def test_a_full_log_keeps_room_for_what_every_enclave_has_to_say():
    base, size = (firmware_constant(name) for name in ("LOG_BASE", "LOG_SIZE"))
    job = scenario_job("log_kinds", {"harts": 1})
    (log,) = spike.simulate(job, [range(base, base + size)]).dumps
    header, position, kinds = struct.Struct("<IHHI"), 0, Counter()
    while (record := header.unpack_from(log, position))[0]:
        kinds[record[1]] += 1
        position += header.size + record[3]
    expected = {"FILE": 1, "FILE_DATA": 1, "EXIT": 1}
    expected |= {"MODULE": 6 * 4096, "REPORT": 4096, "CLIENT_EXIT": 4096}
    assert kinds == {firmware_constant(f"RECORD_{name}"): count for name, count in expected.items()}


def test_host_lpmp_lifts_keystones_limit():
    settings = SMALL | {"keystone.host_lpmp": True, "harts": 2}
    result = teesim.run("micro/hello", settings, tee="keystone", enclaves=10)
    assert (result.status, result.counters["enclaves.peak_live"]) == ("ok", 10)


def test_a_region_that_cannot_be_protected_whole_is_refused_with_its_size():
    def run(region):
        settings = {"memory.pool": "8MiB", "memory.region": region}
        return teesim.run("micro/hello", settings, tee="keystone")

    for region in ("0", "4KiB", "8196KiB"):
        with pytest.raises(InputError, match=f"memory.region.*{region}"):
            run(region)
    assert "10 contiguous MiB, and memory.pool (8 MiB)" in run("10MiB").reason


def test_keystone_cannot_run_on_fragmented_memory():
    result = teesim.run("micro/hello", {"memory.fragmentation": 0.5}, tee="keystone")
    assert result.status == "unsupported" and "contiguous" in result.reason


def test_coffer_needs_no_entry_for_another_enclave():
    result = teesim.run("micro/hello", enclaves=40)
    assert result.counters["enclaves.peak_live"] == result.counters["enclaves.completed"] == 40
    assert result.stdout == "hello\n"


def test_only_the_tees_pay_for_scrubbing():
    none, coffer = (
        teesim.run("micro/hello", {"runtime.verify": False}, tee=tee) for tee in ("none", "coffer")
    )
    lines = 2 * (2 << 20) // 64
    assert none.phases["destroy"] < lines < coffer.phases["destroy"] / 100
    assert coffer.phases["run"] == pytest.approx(none.phases["run"], rel=0.1)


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
    result = teesim.run("rv8/sha512", settings, args="5000")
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
