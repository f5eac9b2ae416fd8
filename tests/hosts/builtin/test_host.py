"""The host: its scheduler, its processes, its script and the boot blob."""

from dataclasses import replace

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.common.errors import InputError
from teesim.common.layouts import BLOB_BASE, MAX_CLIENTS, POOL_BASE
from teesim.jobs import boot as boot_module
from teesim.jobs.records import process_author, read_log
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from teesim.settings.declarations import SETTINGS
from teesim.workflows.run import job_for
from tests.support import SCATTERED, boot, musl_program
from tests.support.actors import (
    HALF_BACK,
    SECOND,
    actor_jobs,
    assert_requests_cross,
    log_of,
    numbers,
)


@pytest.fixture
def actors(monkeypatch):
    return actor_jobs(monkeypatch)


@pytest.mark.parametrize("harts", [1, 4])
def test_sleepers_wake_on_time_and_idle_harts_execute_nothing(actors, harts):
    spans = [SECOND + 7919 * index % 40 * 1000 for index in range(40)]
    job = actors([f"s{span} s{3 * SECOND - 2 * span}" for span in spans], tee="none", harts=harts)
    simulation = simulate(job)
    log = read_log(simulation.console)
    lateness = [late for enclave in range(1, 41) for late in numbers(log.stdout[enclave])]
    assert len(lateness) == 80 and max(lateness) < 200
    assert simulation.report.window.instructions < 40 * 100_000


@pytest.mark.parametrize("harts", [1, 2])
def test_a_sleeper_gets_a_hart_from_busy_enclaves_within_a_tick_or_two(actors, harts):
    scripts = ["s500 s500 s500"] * 2 + ["b3000"] * 2 * harts
    long_slices = {"scheduler.tick": "100us", "scheduler.slice": 1000}
    log = log_of(actors(scripts, long_slices, tee="none", harts=harts))  # scrubbing takes longer
    lateness = numbers(log.stdout[1] + log.stdout[2])
    assert len(lateness) == 6 and max(lateness) < 250


def test_without_sleepers_nothing_is_preempted_before_its_slice_ends(actors):
    log = log_of(actors(["b500"] * 5, {"scheduler.tick": "100us"}, harts=2))
    assert (log.counters["scheduler.entries"], log.counters["scheduler.preemptions"]) == (5, 0)


@pytest.mark.parametrize("quantum", [7, 500])
@pytest.mark.parametrize(("harts", "enclaves"), [(2, 1), (4, 3)])
def test_threads_that_wake_each_other_lose_no_wakeup(actors, harts, enclaves, quantum):
    job = actors(
        [f"t{harts} x5"] * enclaves, {"interleave.cycles": quantum}, tee="none", harts=harts
    )
    result = measure(job)
    assert [each.exit_code for each in result.enclaves] == [5] * enclaves
    assert result.status == "ok"


def test_a_pair_that_keep_waking_each_other_starve_nobody(actors):
    job = actors(["l a2000 n | l q2000", "s100 b1000 n"], {"scheduler.tick": "200us"})
    log = log_of(job)
    assert numbers(log.stdout[2])[-1] < numbers(log.stdout[1])[-1]


def test_the_hosts_cost_for_each_sleeping_enclave_hardly_grows_with_their_number(actors):
    def instructions_each(count):
        scripts = [f"s{SECOND + 7919 * index % 16 * 50_000}" for index in range(16)]
        result = measure(
            actors(scripts, {"memory.pool": "8GiB"}, tee="none", harts=4, enclaves=count)
        )
        assert result.counters["enclaves.peak_live"] == result.counters["enclaves.completed"]
        return result.instructions / count

    assert instructions_each(2048) < 1.2 * instructions_each(64)


@pytest.mark.parametrize("harts", [1, 4])
def test_each_request_of_a_client_crosses_to_its_own_enclave(actors, harts):
    assert_requests_cross(actors, harts=harts)


def test_the_window_ends_with_the_enclave_and_the_run_with_its_client(actors):
    job = actors([f"l a1 | l q1 s{2 * SECOND}"])
    assert measure(job).seconds < 0.1
    assert len(numbers(log_of(job).stdout[0])) == 1


@pytest.mark.parametrize(
    ("scripts", "harts"),
    [
        (["|p300"], 1),  # its timer interrupts its program
        (["s500 o1 | l p"], 2),  # and so does a message
        (["s500 o1 | l p"], 1),
        (["|f1", "f2|f3"], 1),
        (["|v"], 1),
        (["|g"], 1),
        (["x0|s100000 l"], 1),  # it listens to an enclave that has gone
    ],
)
def test_the_host_serves_a_process_as_the_monitor_would(actors, scripts, harts):
    log = log_of(actors(scripts, {"scheduler.tick": "100us"}, harts=harts))
    assert (log.failures, log.client_exit_codes) == ([], [0] * len(scripts))
    assert set(log.exit_codes.values()) == {0}


def test_a_process_gets_the_ram_that_the_blob_and_the_device_tree_leave(actors):
    spare = POOL_BASE - BLOB_BASE
    blob, tree, pinned, first = 1, 1, 1, 1
    taken = numbers(log_of(actors(["|m"])).stdout[0])
    assert taken == [(spare >> 21) - blob - tree - pinned - first]


@pytest.mark.parametrize("harts", [1, 3])
@pytest.mark.parametrize(
    ("scripts", "reason"),
    [
        (["s100", "w"], "enclave 2 waits for ever"),
        (["w|w"], "enclave 1 waits for ever"),
        (["w|x3"], "the client of enclave 1 has exited with code 3"),
        (["c100000|x0"], "the client of enclave 1 has exited with code 0"),
        (["x0|c100000"], "enclave 1 has ended, and its client would wait"),
        (["x0|r0x82000000"], "the client of enclave 1: its runtime cannot take trap 13"),
    ],
)
def test_a_run_that_cannot_finish_ends_with_the_reason(actors, scripts, reason, harts):
    result = measure(actors(scripts, harts=harts))
    assert result.status == "error" and result.reason.startswith(reason)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(stock.spike_command, marks=pytest.mark.needs("dtc")),
        pytest.param(stock.qemu_command, marks=pytest.mark.needs("qemu-system-riscv64")),
    ],
)
def test_threads_sleepers_and_clients_run_on_stock_simulators(actors, tmp_path, command):
    job = actors(["t2", "l a20 | l q20 s1000"], {"memory.pool": "64MiB"}, harts=2)
    log = boot(command, job, tmp_path)
    assert (log.failures, log.exit_codes) == ([], {1: 0, 2: 0})
    assert len(numbers(log.stdout[process_author(2)])) == 1


def test_more_clients_than_the_host_runs_are_refused(actors):
    most = MAX_CLIENTS
    log = log_of(actors(["|x1", ""], tee="none", enclaves=2 * most))
    assert log.client_exit_codes == [1] * most
    with pytest.raises(InputError, match=f"{most + 1} enclaves have a client.* at most {most}"):
        measure(actors(["|x1", ""], enclaves=2 * most + 1))


def test_the_blob_holds_identical_inputs_once_and_refuses_what_does_not_fit(actors, monkeypatch):
    large = "n " * 10_000
    assert len(boot_module.boot_blob(actors([large] * 3))) < 2 * 16 * 10_000
    room_for_one = BLOB_BASE + 2 * 16 * 10_000
    monkeypatch.setattr(boot_module, "DEVICE_TREE_ADDRESS", room_for_one)
    with pytest.raises(InputError, match="pass the limit"):
        boot_module.boot_blob(actors([large, large + "x1"]))


def with_client(server, client, settings):
    """Each is one of guests/programs, and then its arguments."""

    def job_of(command, **more):
        name, *words = command.split()
        return job_for(settings | {"workload": musl_program(name), "args": words} | more)

    job, (process,) = job_of(server), job_of(client, **{"runtime.port": "user"}).programs
    return replace(job, programs=[replace(job.programs[0], client=process)])


@pytest.mark.parametrize("client", ["threads", "signals", "processes", "files"])
def test_a_client_finds_as_much_of_linux_as_an_enclave(client):
    log = log_of(with_client("echo", client, {"tee": "none", "harts": 2}))
    assert (log.failures, log.stdout[0], log.client_exit_codes) == ([], b"done\n", [0])
    assert not log.modules[0]


def test_every_clients_failure_is_reported():
    log = log_of(with_client("echo", "misbehave null", {"tee": "none", "enclaves": 2}))
    subjects = [text.partition(":")[0] for _, text in log.failures]
    assert subjects == ["the client of enclave 1", "the client of enclave 2"]
    assert log.client_exit_codes == [139, 139]


def test_servers_keep_their_clients_while_the_host_takes_memory_back():
    settings = SCATTERED | {"enclaves": 3, "harts": 2, "runtime.verify": False}
    settings |= {"memory.pool": "128MiB", "memory.reclaim": "64MiB", "memory.reclaim_at": "10ms"}
    settings |= {"scheduler.tick": "200us"}
    log = log_of(with_client("sockets server", "sockets client", settings))
    assert (log.failures, log.client_exit_codes) == ([], [0] * 3)
    assert log.exit_codes == {1: 0, 2: 0, 3: 0}
    assert log.counters["memory.migrated_chunks"] > 0


@pytest.mark.parametrize(("tee", "harts"), [("none", 1), (SETTINGS["tee"].default, 3)])
def test_the_host_asks_again_until_the_enclaves_can_be_moved(actors, tee, harts):
    """An actor is always in its runtime, and so can be moved only while it sleeps."""
    settings = HALF_BACK | {"memory.reclaim_at": "1ms"}
    log = log_of(actors([f"s{SECOND}", f"b3000 s{SECOND} v"], settings, tee=tee, harts=harts))
    assert (log.failures, log.exit_codes) == ([], {1: 0, 2: 0})
    assert log.counters["memory.migrated_chunks"] > 0
    assert log.counters["scheduler.preemptions"] > 10


@pytest.mark.parametrize(
    ("scripts", "settings", "reason"),
    [
        (["x0"], {"memory.reclaim_at": "1s"}, "the enclaves ended before memory.reclaim_at"),
        (["b3000"] * 2, {"harts": 2}, "one could not be moved at each of"),
        ([f"s{SECOND}"] * 5, {}, "memory.reclaim: what is left of the pool cannot hold"),
    ],
)
def test_memory_that_the_host_never_gets_is_an_error(actors, scripts, settings, reason):
    result = measure(actors(scripts, HALF_BACK | {"memory.reclaim_at": "1ms"} | settings))
    assert result.status == "error" and reason in result.reason
    assert result.exit_code == 0


def test_an_enclave_that_was_never_measured_cannot_be_attested(actors):
    nonce = {"attestation.nonce": "fresh"}
    assert "enclave 1 cannot be attested" in measure(actors(["x0"], nonce)).reason


def test_a_nonce_needs_verification():
    result = teesim.run("micro/hello", {"attestation.nonce": "fresh", "runtime.verify": False})
    assert "set runtime.verify=true" in result.reason
