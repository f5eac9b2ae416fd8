"""The order in which an enclave needed its regions, and the fewest LPMP faults that allows."""

import zlib
from collections.abc import Mapping
from typing import Any

from teesim.jobs.report import Report
from teesim.jobs.result import AccessTrace
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun

MOST_ENTRIES = 64
FEWEST_SLOTS = 2  # an instruction needs its code and its operand at once
STOPPED = {
    "full": "the trace is longer than trace.most_accesses",
    "threads": "an enclave ran on several harts at once",
    "moved": "an enclave's pinned region was migrated",
}


def slots(entries: int, settings: Mapping[str, Any]) -> int:
    """How many regions fit beside the pinned one. Under `auto`, each is taken to be NAPOT."""
    each = 2 if settings["lpmp.addressing"] == "tor" else 1
    return int(entries - settings["lpmp.reserved_entries"]) // each - 1


def read_traces(report: Report) -> list[AccessTrace]:
    return [
        AccessTrace(
            **each.model_dump(exclude={"references", "stopped_by"}),
            packed=zlib.compress(bytes.fromhex(each.references), level=3),
            stopped=STOPPED.get(each.stopped_by or ""),
        )
        for each in report.accesses
    ]


def optimal_faults(traces: list[AccessTrace], settings: Mapping[str, Any]) -> dict[int, int]:
    """By pmp.entries, for all enclaves together. Empty unless the traces are whole."""
    if not traces or any(trace.stopped for trace in traces):
        return {}
    return {
        entries: sum(trace.fewest_faults[room - 1] for trace in traces)
        for entries in range(MOST_ENTRIES + 1)
        if (room := slots(entries, settings)) >= FEWEST_SLOTS
    }


def collect(run: FinishedRun) -> Collected:
    traces = read_traces(run.report)
    optimum = optimal_faults(traces, run.settings)
    fewest = optimum.get(run.settings["pmp.entries"])
    counters = {} if fewest is None else {"lpmp.optimal_faults": fewest}
    return Collected({"accesses": traces, "optimal_faults": optimum}, counters)
