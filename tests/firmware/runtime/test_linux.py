"""Threads, signals, processes, files and sockets, in programs that also pass on Linux."""

from dataclasses import replace

import pytest

import teesim
from teesim.jobs.records import Log
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import GUESTS, SCATTERED, assert_engines_agree, glibc_program, musl_program

PROGRAMS = ["threads", "signals", "processes", "files", "sockets"]
# So little that anything which leaks runs out.
SMALL = {"memory.pool": "32MiB", "limit.instructions": "1G"}
MACHINES = {
    "one-hart": {},
    "four-harts": SCATTERED | {"harts": 4},
    "user-mode": {"runtime.port": "user", "harts": 3, "runtime.pages": "4KiB", "tee": "none"},
}


def assert_done(result):
    assert (result.stdout, result.reason, result.exit_code) == ("done\n", None, 0)
    assert result.unknown_call_names == []


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_musl_program_finds_linux(name, machine):
    assert_done(teesim.run(musl_program(name), SMALL | MACHINES[machine]))


@pytest.mark.needs("riscv64-linux-gnu-gcc")
@pytest.mark.parametrize("name", PROGRAMS)
def test_so_does_a_glibc_program(tmp_path, name):
    program = glibc_program(tmp_path, [f"{GUESTS}/programs/{name}.c", "-lm"])
    assert_done(teesim.run(program, SMALL, harts=2))


def test_more_threads_than_harts_survive_preemption():
    busy = {"scheduler.tick": "100us", "scheduler.slice": 2, "harts": 2, "enclaves": 3}
    result = teesim.run(musl_program("threads"), SMALL | busy | {"runtime.verify": False})
    assert [each.exit_code for each in result.enclaves] == [0] * 3


def test_threads_run_side_by_side():
    one, four = (teesim.run(musl_program("parallel"), harts=harts) for harts in (1, 4))
    assert one.metrics["work_seconds"] / four.metrics["work_seconds"] == pytest.approx(4, rel=0.05)


def test_the_engines_agree_on_threads():
    settings = {"workload": musl_program("signals"), "tee": "none", "harts": 2}
    assert assert_engines_agree(SMALL | settings).whole.counters["traps.interrupts"] > 5


@pytest.mark.parametrize("harts", [1, 2])
def test_a_connection_crosses_the_boundary_with_more_than_its_buffers_hold(harts):
    settings = SMALL | {"workload": musl_program("sockets"), "harts": harts}
    job = job_for(settings | {"args": "server"})
    (client,) = job_for(settings | {"args": "client", "runtime.port": "user"}).programs
    assert_done(measure(replace(job, programs=[replace(job.programs[0], client=client)])))


def test_files_and_folders_come_back():
    wanted = ["/tmp/files/second", "/tmp//files/kept/", "/missing"]
    result = teesim.run(musl_program("files"), outputs=wanted)
    assert result.files == {"/tmp/files/second": b"one", "/tmp/files/kept/b/f": b">e"}
    assert teesim.Result.model_validate_json(result.model_dump_json()) == result


def test_no_file_comes_back_cut_short(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("whole")
    (tmp_path / "b").write_bytes(bytes(17 << 20))
    given = {"root": tmp_path, "outputs": ["/a", "/b"], "tee": "none"}
    result = teesim.run("micro/hello", given)
    assert (result.status, result.files) == ("error", {"/a": b"whole"})
    assert "limit of 16 MiB at /b" in result.reason

    monkeypatch.setattr(Log, "lost_output", True)  # as when the program printed too much
    result = teesim.run("micro/hello", given | {"outputs": "/a"})
    assert (result.status, result.files) == ("error", {}) and "limit of 16 MiB" in result.reason
