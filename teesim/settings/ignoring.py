"""The settings that have no effect at a point, and the warning for a user who gave one."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from teesim.common.errors import warn
from teesim.settings.declarations import SETTINGS, show


def _keys_under(*prefixes: str) -> set[str]:
    return {key for key in SETTINGS if key.startswith(prefixes)}


TWEAK_CACHE = {"rvas.tweak_ways", "rvas.low_offset_bits", "rvas.hashed_index"}
ONLY_FOR_RVAS = {"rvas.cpu_key", "rvas.tweak_entries", *TWEAK_CACHE}
ONLY_FOR_GROUPS, ONLY_FOR_VIRTIO = _keys_under("comm."), _keys_under("disk.", "net.")
ONLY_FOR_OUR_FIRMWARE = {key for key, each in SETTINGS.items() if each.scope == "firmware"}
ONLY_FOR_OUR_FIRMWARE -= {"memory.pool", "seed"}
ONLY_FOR_OUR_FIRMWARE |= {"args", "env", "modules", "client", "scale", "host", "firmware.bytewise"}
ONLY_FOR_OUR_FIRMWARE |= {"trace.accesses"}
ONLY_OUT_OF_ORDER = {"core.load_queue", "core.store_queue", "fpu.units"}
ONLY_OUT_OF_ORDER |= {f"core.{kind}_units" for kind in ("integer", "memory", "multiply")}
ONLY_OUT_OF_ORDER |= {"core.issue_queue", "core.spare_registers", "core.window_cycles"}
ONLY_OUT_OF_ORDER |= {
    "core.memory_order",
    "walker.requests",
    *_keys_under("core.fetch_", "branch.tagged_"),
}
ONLY_IN_ORDER = {"core.late_stages", "core.store_to_load_cycles", "l1d.blocking_loads"}
ONLY_IN_ORDER |= {"core.scoreboard", "l1d.write_requests"}
ONLY_IN_ORDER |= {
    "core.write_hazards",
    "core.serialises",
    "core.multiply_bits",
    *_keys_under("fetch."),
}
ONLY_IN_ORDER |= {f"core.{kind}_cycles" for kind in ("narrow_load", "csr_read", "replay")}
ONLY_IN_ORDER |= {f"fpu.{kind}_cycles" for kind in ("load", "to_integer", "compare")}
ONLY_FOR_ENCLAVES = {"runtime.port", "runtime.verify", "runtime.ocalls", "modules"}
ONLY_FOR_ENCLAVES |= {"memory.fragmentation", "memory.placement"}

# A setting, a value of it, and what is then read but cannot matter.
MOOT: list[tuple[str, object, set[str]]] = [
    ("l2.size", 0, _keys_under("l2.")),
    ("l3.size", 0, _keys_under("l3.")),
    ("l2tlb.entries", 0, _keys_under("l2tlb.")),
    *((f"{name}.ways", 1, {f"{name}.replacement"}) for name in ("l1i", "l1d", "l2", "l3", "l2tlb")),
    *((f"{name}.prefetch_lines", 0, {f"{name}.prefetcher"}) for name in ("l1i", "l1d")),
    ("l1d.write_through", False, {"l1d.write_requests"}),
    ("l1d.store_buffer", 0, {"l1d.write_requests"}),
    ("core.window", 0, ONLY_OUT_OF_ORDER),
    ("branch.tagged_counters", 0, {"branch.tagged_targets"}),
    ("pmp.cached_in_tlb", False, {"itlb.verdicts", "tlb.superpage_verdicts", "l2tlb.verdicts"}),
    ("core.serialises", True, {"core.csr_read_cycles"}),
    ("fetch.bytes", 0, _keys_under("fetch.")),
    ("spmp.entries", 0, {"spmp.variant"}),
    ("harts", 1, {"interleave.cycles"}),
    ("memory.reclaim", 0, {"memory.reclaim_at"}),
    ("trace.accesses", False, {"trace.most_accesses"}),
    ("roi.end", "", {"roi.stop"}),
    ("stdin", None, {"console.prompt"}),
    ("place", "host", ONLY_FOR_ENCLAVES),
]

# Under the setting whose value makes them so.
Ignored = dict[str, set[str]]


def idle_hardware(settings: Mapping[str, Any]) -> Ignored:
    parts = {
        "rvas.enabled": ONLY_FOR_RVAS,
        "rvas.tweak_entries": TWEAK_CACHE,
        "virtio.enabled": ONLY_FOR_VIRTIO,
    }
    return {switch: keys for switch, keys in parts.items() if not settings[switch]}


def has_hypervisor(settings: Mapping[str, Any]) -> bool:
    return str(settings["isa"]).startswith("rv64imafdch")


def _moot(settings: Mapping[str, Any]) -> Iterator[tuple[str, set[str]]]:
    yield from ((cause, keys - {cause}) for cause, value, keys in MOOT if settings[cause] == value)
    if settings["core.window"]:
        yield "core.window", ONLY_IN_ORDER
    if settings["core.window"] and settings["branch.tagged_counters"]:
        yield "branch.tagged_counters", {"branch.counter_bits", "branch.hash_bits"}
    if settings["branch.associative_targets"]:
        yield "branch.associative_targets", {"branch.targets", "branch.indirect_targets"}
    if settings["harts"] == 1 and not settings["virtio.enabled"]:
        yield "harts", {"coherence.cycles"}
    if has_hypervisor(settings):
        yield "isa", {"core.time_csr"}
    if has_hypervisor(settings) and not settings["core.hypervisor"]:
        yield "isa", {"core.hypervisor"}


def why_ignored(key: str, settings: Mapping[str, Any], ignored: Iterable[Ignored]) -> str | None:
    if settings["firmware"] and key in ONLY_FOR_OUR_FIRMWARE:
        return "firmware of your own"
    every = chain(*(each.items() for each in ignored), _moot(settings))
    if (cause := next((cause for cause, keys in every if key in keys), None)) is None:
        return None
    if key == "mee.fault_cycles" and settings["mee.engine"] != "none":
        cause = "mee.region"
    return f"{cause}={show(cause, settings[cause])}"


def why_refused(chooser: str, settings: Mapping[str, Any], key: str) -> str:
    """`chooser` is the setting that names the design or the back end."""
    return f"{chooser}={settings[chooser]} cannot run with {key}={show(key, settings[key])}"


def warn_of(reasons: Mapping[str, str | None]) -> None:
    for key, reason in reasons.items():
        if reason:
            warn(f"{key} has no effect with {reason}")
