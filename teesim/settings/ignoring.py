"""The settings that have no effect at a point, and the warning for a user who gave one."""

import sys
from collections.abc import Mapping
from typing import Any

from teesim.settings.declarations import SETTINGS, show
from teesim.settings.encryption import unused_by_engine


def _keys_under(*prefixes: str) -> set[str]:
    return {key for key in SETTINGS if key.startswith(prefixes)}


TWEAK_CACHE = {"rvas.tweak_ways", "rvas.low_offset_bits", "rvas.hashed_index"}
ONLY_FOR_RVAS = {"rvas.cpu_key", "rvas.tweak_entries", *TWEAK_CACHE}
ONLY_FOR_GEM5 = {"gem5.core", "gem5.setup"}
ONLY_FOR_SPIKE = {"engine", "checker", "interleave.cycles", "limit.stuck"}
ONLY_FOR_GROUPS, ONLY_FOR_VIRTIO = _keys_under("comm."), _keys_under("disk.", "net.")
ONLY_FOR_OUR_FIRMWARE = {key for key, each in SETTINGS.items() if each.scope == "firmware"}
ONLY_FOR_OUR_FIRMWARE -= {"memory.pool", "seed"}

# Under the setting whose value makes them so.
Ignored = dict[str, set[str]]


def ignored_by_choice(settings: dict[str, Any], by_design: set[str], grouped: bool) -> Ignored:
    return {
        "tee": by_design,
        "mee.engine": unused_by_engine(settings),
        "backend": ONLY_FOR_SPIKE if settings["backend"] == "gem5" else ONLY_FOR_GEM5,
        "host": set() if settings["host"] == "linux" else {"linux.intercept"},
        "workload": set() if grouped else ONLY_FOR_GROUPS,
    }


def idle_hardware(settings: Mapping[str, Any]) -> Ignored:
    parts = {
        "rvas.enabled": ONLY_FOR_RVAS,
        "rvas.tweak_entries": TWEAK_CACHE,
        "virtio.enabled": ONLY_FOR_VIRTIO,
    }
    return {switch: keys for switch, keys in parts.items() if not settings[switch]}


def why_ignored(key: str, settings: Mapping[str, Any], ignored: Ignored) -> str | None:
    if settings["firmware"] and key in ONLY_FOR_OUR_FIRMWARE:
        return "firmware of your own"
    if key == "mee.fault_cycles" and settings["mee.engine"] != "none":
        ignored = {"mee.region": ignored["mee.engine"]}
    causes = (cause for cause, keys in ignored.items() if key in keys)
    return next((f"{cause}={show(cause, settings[cause])}" for cause in causes), None)


def warn_of(reasons: Mapping[str, str | None]) -> None:
    for key, reason in reasons.items():
        if reason:
            print(f"teesim: warning: {key} has no effect with {reason}", file=sys.stderr)
