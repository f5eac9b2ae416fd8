"""Processes, threads, signals, time and memory, against the Linux that runs the tests."""

import functools
import subprocess

import pytest

import teesim
from teesim.build import cross
from teesim.build.cache import sources
from tests.support import GUESTS, first, glibc_program
from tests.support.machines import WITH_OWN_RUNTIME

FOLDER = f"{GUESTS}/processes"
TOPICS = ["memory.c", "signals.c", "children.c", "locks.c"]
TOPICS += ["files.c", "sockets.c", "restrictions.c", "tracing.c"]
QUICK = {"memory.pool": "256MiB", "limit.instructions": "2G"}
MACHINES = {
    "one-hart": {"tee": "none"},
    "three-harts": {"harts": 3},
    "user-mode": {"tee": "none", "runtime.port": "user", "runtime.pages": "4KiB", "harts": 2},
    **WITH_OWN_RUNTIME,
    "host": {"place": "host"},
}


@functools.cache
def cases(native=False):
    files = [each for each in sources(f"{FOLDER}/*.c") if not (native and "enclave" in each)]
    flags = ["-target", "x86_64-linux-musl", "-static", *cross.COMMON] if native else cross.PROGRAM
    return cross.compile_guest("test processes", ["-std=gnu23", *flags], files).path


def on_linux(*words):
    command = ["env", "--default-signal", cases(native=True), *map(str, words)]  # even under nohup
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def in_enclave(*words, settings=MACHINES["one-hart"], program=None, refused=()):
    result = teesim.run(program or cases(), QUICK | settings, args=list(map(str, words)))
    assert (result.reason, result.exit_code) == (None, 0), result.stdout[-2000:]
    assert result.unknown_call_names == list(refused)
    return result


@pytest.mark.parametrize("topic", TOPICS)
def test_the_cases_hold_on_linux(topic):
    assert on_linux(topic) == ""


@pytest.mark.parametrize("machine", first(2, MACHINES))
@pytest.mark.parametrize("topic", TOPICS)
def test_they_hold_in_an_enclave(topic, machine):
    assert in_enclave(topic, settings=MACHINES[machine]).stdout == ""


@pytest.mark.needs("riscv64-linux-gnu-gcc")
@pytest.mark.parametrize("topic", first(1, ["locks.c", "signals.c", "children.c"]))
def test_they_hold_with_glibc(tmp_path, topic):
    files = [f"{FOLDER}/main.c", f"{FOLDER}/{topic}", "-lm", "-std=gnu2x"]
    assert in_enclave(topic, program=glibc_program(tmp_path, files)).stdout == ""


@pytest.mark.parametrize("machine", first(1, MACHINES))
@pytest.mark.parametrize("calls", ["pages", "large_pages", "signals", "processes"])
def test_random_calls_give_what_linux_gives(calls, machine):
    words = f"random_{calls}", 1 + list(MACHINES).index(machine)
    expected = on_linux(*words).splitlines()
    assert len(expected) > 100
    assert in_enclave(*words, settings=MACHINES[machine]).stdout.splitlines() == expected


@pytest.mark.parametrize("table", ["mappings", "waiters", "timers", "queued_signals", "processes"])
def test_ten_times_the_entries_cost_about_ten_times_as_much(table):
    metrics = in_enclave(table, 1000 if table != "processes" else 300).metrics
    assert 5 < metrics[f"{table}_many"] / metrics[f"{table}_few"] < 16


@pytest.mark.parametrize("machine", first(1, MACHINES))
def test_cpu_time_leaves_out_the_turns_of_other_enclaves(machine):
    shared = MACHINES[machine] | {"harts": 1, "scheduler.tick": "100us", "scheduler.slice": 5}
    shared["memory.region"] = "32MiB"
    one, four = (
        in_enclave("cpu_time_against_wall_time", settings=shared | {"enclaves": count}).metrics
        for count in (1, 4)
    )
    assert four["used"] == pytest.approx(one["used"], rel=0.1)
    assert four["wall"] > 2 * four["used"]


@pytest.mark.parametrize(
    "case",
    [
        "calls_are_system_time",
        "the_load_average_rises_and_decays",
        "a_nice_process_gets_less",
        "the_limit_on_cpu_time_signals",
        "a_misaligned_atomic_is_a_bus_error",
        "a_sequence_is_restarted_after_a_switch",
    ],
)
def test_what_only_an_idle_machine_shows(case):
    assert in_enclave(case).stdout == ""


@pytest.mark.parametrize("machine", first(1, list(MACHINES)[1:]))
def test_a_programs_clocks_leave_out_one_off_work(machine):
    settings = MACHINES[machine] | {"harts": 1}
    assert in_enclave("clocks_leave_out_the_loading_of_a_module", settings=settings).stdout == ""


def test_waiting_for_an_alarm_is_no_hang():
    assert in_enclave("an_alarm_ends_a_spin", settings={"limit.stuck": "2ms"}).stdout == ""


def test_a_refused_call_is_named():
    names = ["unshare", "sched_setscheduler", "setpriority", "setuid"]
    assert in_enclave("privileges_are_refused", refused=names).stdout == ""


@pytest.mark.parametrize(
    ("isa", "extensions", "misaligned"),
    [("rv64gc", [], 1), ("rv64gc_zba_zbkb_zicond_zicclsm", [3, 8, 35], 3)],
)
def test_the_hart_is_described_as_isa_has_it(isa, extensions, misaligned):
    told = in_enclave("the_hart_is_described", settings={"isa": isa}).stdout.split()
    letters = sum(1 << ord(letter) - ord("a") for letter in "imafdc")
    bits = sum(1 << bit for bit in [0, 1, 50, *extensions])
    assert [int(word, 16) for word in told] == [letters, bits, misaligned]
