"""What a workload of communicating enclaves implies for a run."""

from collections.abc import Mapping
from typing import Any

from teesim.common.errors import InputError
from teesim.settings.declarations import MOST_POOL
from teesim.settings.workloads import Grouping

LEAST_HEAP = 2 << 20


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def is_copied(settings: Mapping[str, Any]) -> bool:
    return bool(settings["comm.mechanism"].startswith("copy"))


def implied(
    grouping: Grouping, settings: Mapping[str, Any], given: Mapping[str, Any], least_region: int
) -> dict[str, Any]:
    """The enclaves, and just enough memory for them unless the user has said how much."""
    parties = settings["comm.parties"] or grouping.parties
    enclaves = grouping.enclaves(parties)
    if given.get("enclaves", enclaves) != enclaves:
        raise InputError(
            f"enclaves={given['enclaves']}: this workload makes {enclaves} with comm.parties="
            f"{parties}; set that instead"
        )
    if settings["memory.reclaim"]:
        raise InputError("memory.reclaim: memory cannot be migrated while enclaves hand it on")
    chunk = settings["memory.chunk"]
    message = max(_power_of_two(settings["comm.size"]), chunk)
    own = max(settings["memory.pinned"], chunk) + max(LEAST_HEAP, chunk)
    region = _power_of_two(own + (message if is_copied(settings) else 0))
    region = given.get("memory.region", max(region, least_region))
    # Twice over, so that an aligned segment fits between enclaves that lie far apart.
    pool = 2 * _power_of_two(enclaves) * _power_of_two(max(region, message))
    pool = min(max(pool, settings["memory.pool"]), MOST_POOL)
    return {
        "comm.parties": parties,
        "enclaves": enclaves,
        "memory.region": region,
        "memory.pool": given.get("memory.pool", pool),
    }


def for_host(grouping: Grouping, settings: Mapping[str, Any]) -> dict[str, int]:
    """The enclaves of a group get one key, and for copies one buffer."""
    buffer = _power_of_two(settings["comm.size"]) if is_copied(settings) else 0
    return {"comm.group": grouping.size(settings["comm.parties"]), "comm.buffer": buffer}
