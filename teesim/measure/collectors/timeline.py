"""A timeline of who had each hart, and of its traps, for Perfetto."""

import functools
import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from teesim.jobs.job import Job
from teesim.jobs.report import Report
from teesim.jobs.result import Result
from teesim.jobs.symbols import symbol_at
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun
from teesim.measure.status import CAUSES

# As in the simulator's Event::Kind.
TRAP, RETURN, SLEEP, WAKE, DOMAIN, PHASE = range(6)
PHASES = ("create", "run", "destroy", "done")
INTERRUPTS = {1: "software", 2: "software", 3: "software", 5: "timer", 6: "timer", 7: "timer"}
PLOTTED = ("instructions", "traps.exceptions", "dtlb.misses", "l1d.misses", "dram.reads")

TraceEvent = dict[str, Any]


def _trap_name(cause: int) -> str:
    if cause >> 63:
        return f"{INTERRUPTS.get(cause & 0xFF, 'external')} interrupt"
    return CAUSES[cause].partition(" ")[2] if cause in CAUSES else f"exception {cause}"


class _Track:
    """One hart's events, as slices on two threads: who has the hart, and its traps and sleep."""

    def __init__(self, job: Job, hart: int) -> None:
        self._thread, self._domain = 2 * hart + 2, 0  # Perfetto reserves 0, and 1 is the process
        self.threads = {self._thread: f"hart {hart}", self._thread + 1: f"hart {hart}: traps"}
        self.finished: list[TraceEvent] = []
        self._symbol_at = functools.cache(functools.partial(symbol_at, job))
        self._open: dict[int, list[TraceEvent]] = defaultdict(list)

    def note(self, time: float, pc: int, kind: int, first: int, second: int) -> None:
        owners, traps = self._thread, self._thread + 1
        if kind == DOMAIN:
            self._domain = first
            self._end(owners, time)
            self._begin(owners, time, f"enclave {first}" if first else "host")
        elif kind == PHASE and second < len(PHASES):
            name = f"enclave {first}: {PHASES[second]}"
            self.finished.append({"ph": "i", "pid": 1, "tid": owners, "ts": time, "name": name})
        elif kind == TRAP:
            function = self._symbol_at(self._domain, pc) or ""
            details = {"pc": f"{pc:#x}", "function": function, "value": f"{second:#x}"}
            self._begin(traps, time, _trap_name(first), args=details)
        elif kind == SLEEP:
            self._begin(traps, time, "wfi")
        elif kind in (RETURN, WAKE):
            self._end(traps, time)

    def close(self, time: float) -> None:
        for thread, slices in self._open.items():
            while slices:
                self._end(thread, time)

    def _begin(self, thread: int, time: float, name: str, **more: Any) -> None:
        event = {"ph": "X", "pid": 1, "tid": thread, "ts": time, "name": name, **more}
        self._open[thread].append(event)
        self.finished.append(event)

    def _end(self, thread: int, time: float) -> None:
        if self._open[thread]:
            event = self._open[thread].pop()
            event["dur"] = round(max(time - event["ts"], 0), 3)


def _timeline(job: Job, report: Report) -> list[TraceEvent]:
    """Events of the Trace Event Format, in microseconds from the measurement's start."""
    if not report.timeline or not (events := report.timeline.events):
        return []
    settings, dropped = job.point.settings, report.timeline.dropped
    start, end = report.timeline.span

    def time_of(cycle: int) -> float:
        return round(float(max(cycle - start, 0) * 1e6 / settings["core.frequency"]), 3)

    tracks = [_Track(job, hart) for hart in range(settings["harts"])]
    for hart, cycle, *rest in events:
        tracks[hart].note(time_of(cycle), *rest)
    last = time_of(max(0 if dropped else end, *(event.cycle for event in events)))
    trace: list[TraceEvent] = []
    for track in tracks:
        track.close(last)
        trace += [
            {"ph": "M", "pid": 1, "tid": thread, "name": "thread_name", "args": {"name": name}}
            for thread, name in track.threads.items()
        ]
        trace += track.finished
    if dropped:
        name = f"the timeline is full: {dropped} later events are left out"
        trace.append({"ph": "i", "s": "g", "pid": 1, "ts": last, "name": name})
    return trace


def _counter_events(result: Result) -> Iterator[TraceEvent]:
    for before, sample in itertools.pairwise([{"seconds": 0.0}, *result.samples]):
        for name in PLOTTED:
            rate = {"per 1000 cycles": 1000 * sample[name] / max(sample["cycles"], 1)}
            yield {"ph": "C", "pid": 1, "ts": before["seconds"] * 1e6, "name": name, "args": rate}


def _safe_from_truncation(microseconds: float) -> float:
    """Perfetto multiplies by 1000 and truncates. It would read 1.001 as 1000 ns, which makes a
    slice begin before its neighbour's end."""
    is_safe = int(microseconds * 1000) == round(microseconds * 1000)
    return microseconds if is_safe else math.nextafter(microseconds, math.inf)


def timeline_json(result: Result) -> str:
    """For Perfetto, with some of the counters if the run sampled them."""
    slices = [
        event | {key: _safe_from_truncation(event[key]) for key in ("ts", "dur") if key in event}
        for event in result.timeline
    ]
    return json.dumps({"traceEvents": [*slices, *_counter_events(result)], "displayTimeUnit": "ns"})


def collect(run: FinishedRun) -> Collected:
    return Collected({"timeline": _timeline(run.job, run.report)})
