"""The order in which an enclave needed its regions, and the fewest LPMP faults that allows."""

import struct
import zlib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

MOST_ENTRIES = 64
FEWEST_SLOTS = 2  # an instruction needs its code and its operand at once
STOPPED = {
    "full": "the trace is longer than trace.most_accesses",
    "threads": "an enclave ran on several harts at once",
    "moved": "an enclave's pinned region was migrated",
}


class AccessTrace(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    enclave: int
    regions: list[tuple[int, int]]  # the physical base and size of each
    length: int
    packed: bytes  # see references()
    fewest_faults: list[int]  # with room for 1, 2, ... regions beside the pinned one
    stopped: str | None  # why it ends before the run did

    def references(self) -> tuple[int, ...]:
        """Indices into `regions`."""
        numbers = zlib.decompress(self.packed)
        kind = {1: "B", 2: "H", 4: "I"}[len(numbers) // self.length] if self.length else "B"
        return struct.unpack(f">{self.length}{kind}", numbers)


def slots(entries: int, settings: Mapping[str, Any]) -> int:
    """How many regions fit beside the pinned one. Under `auto`, each is taken to be NAPOT."""
    each = 2 if settings["lpmp.addressing"] == "tor" else 1
    return int(entries - settings["lpmp.reserved_entries"]) // each - 1


def read_traces(report: dict[str, Any]) -> list[AccessTrace]:
    return [
        AccessTrace(
            **each,
            packed=zlib.compress(bytes.fromhex(each["references"]), level=3),
            stopped=STOPPED.get(each["stopped_by"]),
        )
        for each in report["accesses"]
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


def counters(optimum: dict[int, int], settings: Mapping[str, Any]) -> dict[str, int]:
    entries = settings["pmp.entries"]
    return {"lpmp.optimal_faults": optimum[entries]} if entries in optimum else {}
