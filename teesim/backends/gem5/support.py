"""What cannot run on gem5."""

from collections.abc import Mapping
from typing import Any

from teesim.backends.gem5.description import core_of
from teesim.settings.declarations import show
from teesim.settings.point import Point

DESIGNS = "none, keystone, penglai, coffer, dep-tee and servas"
_ONLY_ON_SPIKE = (
    *("virtio.enabled", "iopmp.entries", "rvas.tweak_entries", "extlib", "extension"),
    *("l1d.write_through", "l1d.write_streaming", "dram.write_penalty"),
    *("trace.profile", "trace.timeline", "trace.interval", "trace.accesses"),
)


def _only_on_spike(settings: Mapping[str, Any], key: str) -> str:
    return f"{key}={show(key, settings[key])} is only for backend=spike"


def obstacle(point: Point) -> str | None:
    settings = point.effective
    if "h" in settings["isa"].partition("_")[0] or settings["core.hypervisor"]:
        return f"gem5 24.0 has no H extension, and so runs only {DESIGNS}; use backend=spike"
    if settings["firmware"]:
        return "gem5 has no HTIF, and so runs only workloads; use backend=spike for firmware"
    keys = [key for key in _ONLY_ON_SPIKE if settings.get(key)]
    keys += [
        each.key
        for each in point.plugins
        if each.key.endswith(".replacement") and "tlb" not in each.key
    ]
    if settings["trap.extra_cycles"] and core_of(settings) != "o3":
        keys.append("trap.extra_cycles")
    return _only_on_spike(point.settings, keys[0]) if keys else None
