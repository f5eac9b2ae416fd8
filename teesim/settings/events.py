"""The events through which settings act. If one never happens, that is why they changed nothing."""

from dataclasses import dataclass
from pathlib import Path

from teesim.common.errors import InputError, blaming
from teesim.common.tables import with_known_keys
from teesim.settings.kinds import Line, Words


@dataclass(frozen=True)
class Event:
    counter: str
    name: str  # of one
    settings: tuple[str, ...]  # patterns


# Under every design. A design's file adds its own.
EVENTS = [
    Event("scheduler.preemptions", "preemption", ("scheduler.slice",)),
    Event("traps.interrupts", "interrupt", ("scheduler.tick",)),
    Event("traps.exceptions", "exception", ("trap.*",)),
    Event("branch.mispredictions", "misprediction", ("branch.*",)),
    Event("itlb.misses", "miss in the instruction TLB", ("itlb.*",)),
    Event("dtlb.misses", "miss in the data TLB", ("dtlb.*", "l2tlb.*")),
    Event("walker.walks", "page walk", ("walker.*",)),
    Event("l1i.misses", "miss in the instruction cache", ("l1i.*",)),
    Event("l1d.misses", "miss in the data cache", ("l1d.*", "l2.*")),
    Event("l2.misses", "miss in the L2 cache", ("l3.*",)),
    Event("dram.reads", "read of DRAM", ("dram.*", "mee.*")),
    Event("coherence.misses", "wait for another hart's cache", ("coherence.*",)),
]


def parse_events(given: object) -> list[Event]:
    """The tables [events."COUNTER"] of a design's file."""
    if not isinstance(given, dict):
        raise InputError('events must be tables, as in [events."COUNTER"]')
    events = []
    for counter, table in given.items():
        with blaming(f'[events."{counter}"]'):
            keys = with_known_keys(table, "key", ["name", "settings"])
            name = Line().parse(keys.get("name", counter), Path())
            patterns = Words().parse(keys.get("settings", []), Path()) or []
            events.append(Event(counter, name, tuple(each.lower() for each in patterns)))
    return events
