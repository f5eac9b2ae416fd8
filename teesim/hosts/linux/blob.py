"""What host=linux adds to a boot blob."""

import hashlib
import struct
from typing import Any

from teesim.common.sources import firmware_constant
from teesim.hosts.linux.support import as_processes
from teesim.jobs.job import Linux


def more_settings(linux: Linux, settings: dict[str, Any]) -> dict[str, list[int]]:
    if linux.loader:
        # A guest has the host's memory map, of which only what it touches gets frames.
        below = firmware_constant("LINUX_BASE") - firmware_constant("MONITOR_BASE")
        return {"linux.guests": [1], "memory.region": [below + settings["memory.region"]]}
    return {
        "linux.has_pool": [linux.has_pool],
        "linux.processes": [as_processes(settings)],
        "timer.frequency": [settings["timer.frequency"]],
    }


def nonce_of(settings: dict[str, Any]) -> dict[str, list[int]]:
    if not (text := settings.get("attestation.nonce")):
        return {}
    return {"nonce": list(struct.unpack(">4Q", hashlib.sha256(text.encode()).digest()))}
