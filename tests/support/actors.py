"""Enclaves and clients that follow short scripts, for tests of the built-in host."""

import struct
from dataclasses import replace

from teesim.build import guest
from teesim.jobs import host
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for
from tests.support import GUESTS

SECOND = 1_000_000  # in ticks of the default platform's timer
HALF_BACK = {"memory.pool": "32MiB", "memory.reclaim": "16MiB", "scheduler.tick": "100us"}


def actor_jobs(monkeypatch):
    """Gives what makes a job of scripts for guests/host/actor.c: "s100 x3" sleeps and then exits
    with 3. What follows a "|" is the script of the enclave's client."""

    def steps_as_input(program, *_):
        steps = [(ord(word[0]), int(word[1:] or "0", 0)) for word in program.arguments]
        return b"".join(struct.pack("<2Q", *step) for step in steps)

    monkeypatch.setattr(host, "enclave_input", steps_as_input)
    actor = guest.link_runtime("test actor", [f"{GUESTS}/host/actor.c"])

    def job_of(scripts, settings=None, **named):
        basics = {"workload": "micro/hello", "runtime.port": "user", "enclaves": len(scripts)}
        job = job_for(basics | (settings or {}) | named)

        def program(script):
            own, _, client = script.partition("|")
            changes = {"arguments": own.split(), "client": program(client) if client else None}
            return replace(job.programs[0], runtime=actor, **changes)

        return replace(job, programs=list(map(program, scripts)))

    return job_of


def log_of(job):
    return read_log(simulate(job).console)


def numbers(output):
    return [number for (number,) in struct.iter_unpack("<Q", output)]


def assert_requests_cross(actors, **settings):
    scripts = ["l a50 | l q50 s5000 x7", "l a30 | l q30 n x8"]
    small = {"memory.region": "4MiB"}
    log = log_of(actors(scripts, small, **settings))
    assert (log.failures, log.exit_codes, sorted(log.client_exit_codes)) == (
        [],
        {1: 0, 2: 0},
        [7, 8],
    )
    assert log.counters["channels.messages"] == 2 * (50 + 30)
    assert len(numbers(log.stdout[0])) == 1  # each client's is kept apart
