"""What a point costs besides time. docs/search.md gives the formulas."""

from collections.abc import Mapping
from typing import Any

from teesim.result import Result

PMP_CONFIG_BITS, PMP_ADDRESS_BITS = 6, 54
PAGE_OFFSET_BITS, FRAME_BITS, FLAG_BITS, SIZE_BITS, ASID_BITS, VERDICT_BITS = 12, 44, 8, 2, 16, 3
COUNTED_BY_THE_MODELS = ("mechanism.storage_bits", "rvas.tag_bits", "rvas.shared_tag_bits")


def _pmp_bits(settings: Mapping[str, Any]) -> int:
    fixed_by_grain = ((settings["pmp.grain"] - 1) >> 3).bit_count()
    return int(settings["pmp.entries"] * (PMP_CONFIG_BITS + PMP_ADDRESS_BITS - fixed_by_grain))


def _tlb_bits(settings: Mapping[str, Any]) -> int:
    tag = int(settings["mmu.address_bits"]) - PAGE_OFFSET_BITS + ASID_BITS * settings["tlb.asids"]
    entry = tag + FRAME_BITS + FLAG_BITS + SIZE_BITS
    verdict = VERDICT_BITS * settings["pmp.cached_in_tlb"]
    return sum(
        settings[f"{tlb}.entries"] * (entry + verdict * settings.get(f"{tlb}.verdicts", True))
        for tlb in ("itlb", "dtlb", "l2tlb")
    )


def _tree_bits(settings: Mapping[str, Any]) -> int:
    cached = {"counter-tree": "cache.line", "tec-tree": "mee.tag"}.get(settings["mee.engine"])
    if not cached:
        return 0
    roots = settings["mee.roots"] * settings["mee.tag"]
    return int(8 * (roots + settings["mee.cache_entries"] * settings[cached]))


def hardware_bits(result: Result) -> int | None:
    """A result from before a setting existed has none."""
    modelled = sum(result.counters.get(name, 0) for name in COUNTED_BY_THE_MODELS)
    try:
        return modelled + sum(bits(result.settings) for bits in (_pmp_bits, _tlb_bits, _tree_bits))
    except KeyError:
        return None


def costs(result: Result, baseline: Result | None) -> dict[str, int | None]:
    bits, base = hardware_bits(result), hardware_bits(baseline) if baseline else None
    found = {"hardware_bits": bits}
    if bits is not None and base is not None:
        found["added_bits"] = bits - base
    if result.trusted_bytes:
        found["trusted_bytes"] = sum(result.trusted_bytes.values())
        found["capacity"] = result.counters["enclaves.peak_live"] if result.status == "ok" else None
    return found
