"""Chooses the settings with which each design is audited, and builds what is to run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from teesim.common.errors import InputError
from teesim.common.layouts import MAX_CHUNKS
from teesim.common.sources import catalogue
from teesim.jobs.backend import backend_of
from teesim.jobs.builder import Builder
from teesim.jobs.resolver import Resolver
from teesim.settings.components import load_design
from teesim.settings.declarations import SETTINGS
from teesim.settings.plugins import declared_by
from teesim.workflows.audit.additions import ADDITIONS
from teesim.workflows.audit.attacks import Setup, holds_two_enclaves, setup_for
from teesim.workflows.audit.images import WORKLOAD

# The checker would end a run before its outcome showed.
FIXED = {"workload": WORKLOAD, "checker": False}
REFUSED = ("workload", "firmware", "args", "enclaves", "host")
_DEFAULTS = {
    "harts": 2,
    "attestation.nonce": "audit",
    "limit.instructions": 10**9,
} | {key: value for each in ADDITIONS for key, value in each.defaults.items()}
MOST_POOL = 16 << 30
STUCK_CYCLES = 2 * 10**7  # more than the monitor takes to hash an image or to sign a report


def _memories(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The best first. Scattered chunks make a design evict. In a small pool two enclaves come to
    lie side by side, and scrubbing is quick."""
    chunk, pinned = (
        given.get(key, SETTINGS[key].default) for key in ("memory.chunk", "memory.pinned")
    )
    unit = max(chunk, pinned)
    region = given.get("memory.region", 4 * unit)
    pool = max(3 * region, min(64 * unit, SETTINGS["memory.pool"].default))  # one for a segment
    while True:
        for fragmentation in (1.0, 0.0):
            yield {
                "memory.region": region,
                "memory.pool": pool,
                "memory.fragmentation": fragmentation,
            }
        pool *= 2
        if "memory.pool" in given or pool > min(MOST_POOL, MAX_CHUNKS * chunk):
            return


def setups_for(given: dict[str, Any]) -> dict[str, Setup]:
    """By design: the one given, or else every built-in one that the back end can run."""
    if refused := [key for key in REFUSED if key in given]:
        raise InputError(f"{refused[0]}: an audit decides that itself; leave it out")
    backend = backend_of({"backend": SETTINGS["backend"].default} | given)
    if not backend.injects_faults:
        raise InputError(
            f"backend: an audit injects faults, which {backend.title} cannot; leave it out"
        )
    resolver, builder = Resolver(), Builder()

    def can_run(tee: str) -> bool:
        own = {"tee": tee, "backend": given.get("backend", SETTINGS["backend"].default)}
        return not backend.why_unsupported(resolver.resolve(FIXED | own))

    tees = [given["tee"]] if "tee" in given else list(filter(can_run, catalogue("configs/tees")))
    spare = {key for tee in tees for key in declared_by(resolver.plugins(given | {"tee": tee}))}

    def setup(tee: str) -> Setup:
        """If no memory will do, each scenario goes on to give the design's reason."""
        own = FIXED | {"tee": tee}
        port = load_design(tee).defaults.get("runtime.port")
        if len(tees) > 1 and port in ("hosted", "supervisor"):
            own["runtime.port"] = port  # any other is meant for the other designs
        for memory in _memories(given):
            chosen = _DEFAULTS | memory | given | own
            frequency = resolver.resolve(chosen, spare).settings["core.frequency"]
            point = resolver.resolve({"limit.stuck": STUCK_CYCLES / frequency} | chosen, spare)
            if holds_two_enclaves(candidate := setup_for(builder.job(point))):
                break
        if candidate.supervisor and not holds_two_enclaves(candidate, candidate.supervisor):
            return replace(candidate, supervisor=None)  # the design has no such enclaves
        return candidate

    return {tee: setup(tee) for tee in tees}
