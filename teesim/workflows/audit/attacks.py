"""Runs each attack of firmware/audit/ on a fresh machine, under the monitor that `run` uses."""

import re
from dataclasses import dataclass, replace

from teesim.build import guest
from teesim.build.cache import Artefact, sources
from teesim.jobs.job import Job
from teesim.jobs.monitor import map_defines
from teesim.jobs.records import Log, read_log
from teesim.jobs.simulation import simulate
from teesim.measure.status import status_of
from teesim.workflows.audit.outcomes import OUTCOMES, Observation, worst

_REGISTERS = "firmware/audit/registers.S"


@dataclass(frozen=True)
class Setup:
    """All that runs when one design is attacked."""

    job: Job  # of an ordinary program, with the built-in host
    host: Artefact
    agent: Artefact
    # Where agents run in user mode. The host chooses the mode, so its intruder may be a supervisor.
    supervisor: Artefact | None


def _build_agent(port: str) -> Artefact:
    files = ["firmware/audit/agent.c", _REGISTERS, *guest.port_sources(port)]
    files += sources(f"firmware/audit/designs/*/agent/{port}.c")
    return guest.link_runtime(f"audit agent {port}", files, *guest.port_defines(port))


def setup_for(job: Job) -> Setup:
    tee, port = job.point.settings["tee"], job.point.settings["runtime.port"]
    script = sources("firmware/audit/host/*.c", "firmware/audit/attacks/*.c", _REGISTERS)
    script += guest.parts_for(tee, "firmware/audit")
    supervisor = _build_agent("supervisor") if port == "user" else None
    host = guest.build_host(script, tee, map_defines(job.point.settings))
    return Setup(job, host, _build_agent(port), supervisor)


def _simulate(setup: Setup, name: str, agents: list[Artefact]) -> tuple[Observation, Log]:
    point, program = setup.job.point, setup.job.programs[0]
    programs = [replace(program, runtime=agent, modules=[]) for agent in agents]
    if point.settings["runtime.port"] == "hosted":  # an image is of one program
        programs.append(replace(programs[0], arguments=["intruder"]))
    job = replace(
        setup.job,
        point=replace(point, settings=point.settings | {"bootargs": name}),
        programs=programs,
        host=setup.job.host and replace(setup.job.host, image=setup.host),
        auditor=setup.host,
    )
    simulation = simulate(job)
    log = read_log(simulation.console)
    claimed, _, expected = log.stdout[0].decode().partition(":")  # see DETECTED_WITH()
    failures = "; ".join(text for _, text in log.failures)
    if not re.search(expected, failures):
        return Observation("error", f"{name} expected '{expected}', and got: {failures}"), log
    for outcome in OUTCOMES:
        if claimed == outcome and (outcome == "not-applicable" or not log.unsupported):
            return Observation(outcome, log.stderr[0].decode()), log
    # An intruder's end is logged too, and is not why the attack failed.
    log.failures.sort(key=lambda failure: failure[0] != 0)
    _, reason = status_of(job, simulation.report, log)
    return Observation(
        "error", f"{name} did not finish: {reason or 'the machine powered off'}"
    ), log


def run_attack(setup: Setup, name: str) -> Observation:
    observations = [_simulate(setup, name, [setup.agent])[0]]
    if setup.supervisor and observations[0].outcome not in ("breached", "not-applicable"):
        seen, _ = _simulate(setup, name, [setup.agent, setup.supervisor])
        observations.append(replace(seen, evidence=f"from supervisor mode, {seen.evidence}"))
    return worst(observations)


def holds_two_enclaves(setup: Setup, *intruder: Artefact) -> bool:
    """Unless the design says that it cannot, with these settings."""
    if setup.job.point.unsupported:
        return False
    _, log = _simulate(setup, "enclave_loads_pinned", [setup.agent, *intruder])
    return not log.unsupported
