"""How a point runs under Linux, and what cannot."""

from collections.abc import Mapping
from typing import Any

from teesim.settings.point import Point

# What Linux learns of the machine as it boots, and would not notice changing while it slept.
SEEN_AT_BOOT = ("harts", "isa", "timer.frequency", "mmu.address_bits", "tlb.asids")
BOOTARGS = "console=ttyS0 quiet"

# Their hosts keep page tables for them, or are hypervisors, as the launcher does not.
_NEED_THEIR_OWN_HOST = ("vm", "zion", "servas", "hyperenclave")


def under_linux(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("host") == "linux" and settings["workload"])


def as_processes(settings: Mapping[str, Any]) -> bool:
    """Whether the programs run on the host, with no enclave."""
    return settings["place"] == "host" or (under_linux(settings) and settings["tee"] == "none")


def obstacle(point: Point, has_client: bool) -> str | None:
    settings = point.settings
    if not under_linux(settings):
        return None
    refused = {
        "backend=gem5": settings["backend"] == "gem5",
        f"tee={settings['tee']}": settings["tee"] in _NEED_THEIR_OWN_HOST,
        "memory.reclaim": settings["memory.reclaim"],
        "a client outside the enclave": has_client,
        "a comm/ workload with tee=none": point.grouping and as_processes(settings),
    }
    what = next((name for name, applies in refused.items() if applies), None)
    return what and f"{what} does not run under Linux; set host=builtin"
