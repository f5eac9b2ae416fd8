"""Runs the plays of firmware/audit/, each on a fresh machine, under the monitor that `run` uses."""

import re
from dataclasses import dataclass, replace

from teesim.backends.spike import backend as spike
from teesim.build import guest
from teesim.build.cache import Artefact, sources
from teesim.jobs.job import Job
from teesim.jobs.records import Log, read_log
from teesim.measure import explain
from teesim.workflows.audit.verdicts import OUTCOMES, Verdict, worst

_REGISTERS = "firmware/audit/registers.S"


@dataclass(frozen=True)
class Cast:
    job: Job  # of an ordinary program, with the built-in host
    host: Artefact
    agent: Artefact
    # Where agents run in user mode. The host chooses the mode, so its intruder may be a supervisor.
    supervisor: Artefact | None


def _build_agent(port: str) -> Artefact:
    files = ["firmware/audit/agent.c", _REGISTERS, *guest.port_sources(port)]
    return guest.link_runtime(f"audit agent {port}", files, *guest.port_defines(port))


def cast_for(job: Job) -> Cast:
    script = sources("firmware/audit/host/*.c", "firmware/audit/plays/*.c", _REGISTERS)
    port = job.point.settings["runtime.port"]
    supervisor = _build_agent("supervisor") if port == "user" else None
    return Cast(job, guest.build_host(script), _build_agent(port), supervisor)


def _simulate(cast: Cast, name: str, agents: list[Artefact]) -> tuple[Verdict, Log]:
    point, program = cast.job.point, cast.job.programs[0]
    programs = [replace(program, runtime=agent, modules=[]) for agent in agents]
    if point.settings["runtime.port"] == "hosted":  # an image is of one program
        programs.append(replace(programs[0], arguments=["intruder"]))
    job = replace(
        cast.job,
        point=replace(point, settings=point.settings | {"bootargs": name}),
        programs=programs,
        host=cast.host,
        auditor=cast.host,
    )
    simulation = spike.simulate(job)
    log = read_log(simulation.console)
    claimed, _, expected = log.stdout[0].decode().partition(":")  # see DETECTED_WITH()
    failures = "; ".join(text for _, text in log.failures)
    if not re.search(expected, failures):
        return Verdict("error", f"{name} expected '{expected}', and got: {failures}"), log
    for outcome in OUTCOMES:
        if claimed == outcome and (outcome == "not-applicable" or not log.unsupported):
            return Verdict(outcome, log.stderr[0].decode()), log
    # An intruder's end is logged too, and is not why the play failed.
    log.failures.sort(key=lambda failure: failure[0] != 0)
    _, reason = explain.verdict(job, simulation.report, log)
    return Verdict("error", f"{name} did not finish: {reason or 'the machine powered off'}"), log


def play(cast: Cast, name: str) -> Verdict:
    verdicts = [_simulate(cast, name, [cast.agent])[0]]
    if cast.supervisor and verdicts[0].outcome not in ("breached", "not-applicable"):
        verdict, _ = _simulate(cast, name, [cast.agent, cast.supervisor])
        verdicts.append(replace(verdict, evidence=f"from supervisor mode, {verdict.evidence}"))
    return worst(verdicts)


def holds_two_enclaves(cast: Cast, *intruder: Artefact) -> bool:
    """Unless the design says that it cannot, with these settings."""
    if cast.job.obstacle:
        return False
    _, log = _simulate(cast, "enclave_loads_pinned", [cast.agent, *intruder])
    return not log.unsupported
