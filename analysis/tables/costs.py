"""What a point costs besides time. docs/guides/search.md gives the formulas."""

from collections.abc import Mapping
from typing import Any

from teesim.jobs.result import Result

Settings = Mapping[str, Any]

ADDRESS_BITS, WORD_BITS, PAGE_OFFSET_BITS = 56, 64, 12
PMP_CONFIG_BITS, PMP_ADDRESS_BITS = 6, 54
FRAME_BITS, FLAG_BITS, SIZE_BITS, ASID_BITS, VMID_BITS, VERDICT_BITS = 44, 8, 2, 16, 14, 3
STATE_BITS = 2  # valid and dirty
INSTRUCTION_BITS, TAGE_ENTRY_BITS = 32, 12
PREFETCH_STREAMS = 8  # as in models/memory/prefetcher.h


def _log2(count: int) -> int:
    return (max(count, 1) - 1).bit_length()


def _virtual_bits(settings: Settings) -> int:
    return int(settings["mmu.address_bits"])


def _line_address_bits(settings: Settings) -> int:
    return ADDRESS_BITS - _log2(settings["cache.line"])


def _buffered_line_bits(settings: Settings) -> int:
    return _line_address_bits(settings) + 8 * int(settings["cache.line"])


def _pmp_bits(settings: Settings) -> int:
    fixed_by_grain = ((settings["pmp.grain"] - 1) >> 3).bit_count()
    return int(settings["pmp.entries"] * (PMP_CONFIG_BITS + PMP_ADDRESS_BITS - fixed_by_grain))


def _tlb_bits(settings: Settings, tlb: str) -> int:
    """The small pages of a first-level sector share a tag."""
    entries, alone = settings[f"{tlb}.entries"], settings.get(f"{tlb}.superpage_entries", 0)
    sector = 1 if tlb == "l2tlb" else settings["tlb.sector_pages"]
    sets = entries // settings["l2tlb.ways"] if tlb == "l2tlb" else 1
    spaces = settings["tlb.asids"] * (ASID_BITS + VMID_BITS * settings["core.hypervisor"])
    tag = _virtual_bits(settings) - PAGE_OFFSET_BITS - _log2(sets) + spaces + SIZE_BITS
    verdict = VERDICT_BITS * settings["pmp.cached_in_tlb"] * settings.get(f"{tlb}.verdicts", True)
    tags = alone * tag + (entries - alone) // sector * (tag - _log2(sector))
    return int(tags + entries * (FRAME_BITS + FLAG_BITS + verdict))


def _cache_bits(settings: Settings, cache: str) -> int:
    lines, ways = settings[f"{cache}.size"] // settings["cache.line"], settings[f"{cache}.ways"]
    sets = lines // ways
    by_policy = {"random": 0, "lfsr": 0, "fifo": sets * _log2(ways), "tree": lines - sets}
    order = by_policy.get(settings[f"{cache}.replacement"], lines)
    return int(lines * (_buffered_line_bits(settings) - _log2(sets) + STATE_BITS) + order)


def _predictor_bits(settings: Settings) -> int:
    target = _virtual_bits(settings) - 1
    tag = target - _log2(settings["branch.targets"])
    tables = settings["branch.targets"] * (tag + target)
    tables += settings["branch.indirect_targets"] * target
    if settings["core.window"] and (tagged := settings.get("branch.tagged_counters", 0)):
        tables += tagged * TAGE_ENTRY_BITS
        tables += settings["branch.tagged_targets"] * (TAGE_ENTRY_BITS + target)
    return int(
        settings.get("branch.counter_bits", 2) * settings["branch.counters"]
        + settings["branch.history_bits"]
        + (settings.get("branch.associative_targets", 0) * 2 * target or tables)
        + settings["branch.return_stack"] * target
    )


def _buffer_bits(settings: Settings) -> int:
    """What holds instructions, stores and lines that are on their way."""
    store, ahead = ADDRESS_BITS + WORD_BITS, [settings[f"l1{x}.prefetch_lines"] for x in "id"]
    lines = settings["l1d.requests"] + PREFETCH_STREAMS * sum(ahead)
    bits = lines * _buffered_line_bits(settings) + settings["l1d.store_buffer"] * store
    bits += 8 * settings.get("fetch.bytes", 0) * settings.get("fetch.queue", 0)
    if window := settings["core.window"]:
        bits += window * (_virtual_bits(settings) + WORD_BITS)
        bits += settings["core.load_queue"] * ADDRESS_BITS + settings["core.store_queue"] * store
        waiting = settings.get("core.issue_queue", 0) + settings.get("core.fetch_queue", 0)
        bits += waiting * INSTRUCTION_BITS + 2 * settings.get("core.spare_registers", 0) * WORD_BITS
    return int(bits)


def _engine_bits(settings: Settings) -> int:
    if settings["mee.engine"] == "none":
        return 0
    bits = settings["mee.write_queue"] * _buffered_line_bits(settings)
    bits += 2 * settings["mee.cores"] * 8 * settings["mee.word"]
    if cached := {"counter-tree": "cache.line", "tec-tree": "mee.tag"}.get(settings["mee.engine"]):
        entries, size = settings["mee.cache_entries"], settings[cached]
        tag = ADDRESS_BITS - _log2(size) - _log2(entries // settings["mee.cache_ways"])
        bits += 8 * settings["mee.roots"] * settings["mee.tag"]
        bits += entries * (8 * size + tag + STATE_BITS)
    return int(bits)


def _hart_bits(settings: Settings, counters: Mapping[str, int]) -> int:
    return int(
        _pmp_bits(settings)
        + sum(_tlb_bits(settings, tlb) for tlb in ("itlb", "dtlb", "l2tlb"))
        + settings["walker.cache_entries"] * (ADDRESS_BITS - _log2(WORD_BITS // 8) + FRAME_BITS)
        + sum(_cache_bits(settings, cache) for cache in ("l1i", "l1d"))
        + _predictor_bits(settings)
        + _buffer_bits(settings)
        + sum(counters.get(name, 0) for name in ("mechanism.storage_bits", "rvas.tag_bits"))
    )


def _shared_bits(settings: Settings, counters: Mapping[str, int]) -> int:
    return int(
        sum(_cache_bits(settings, cache) for cache in ("l2", "l3"))
        + _engine_bits(settings)
        + settings["iopmp.entries"] * (PMP_CONFIG_BITS + PMP_ADDRESS_BITS)
        + counters.get("rvas.shared_tag_bits", 0)
    )


def hardware_bits(result: Result) -> int | None:
    """A result from before a setting existed has none."""
    parts = (result.settings, result.counters)
    try:
        return int(result.settings["harts"]) * _hart_bits(*parts) + _shared_bits(*parts)
    except KeyError:
        return None


def costs(result: Result, baseline: Result | None) -> dict[str, int | None]:
    bits, base = hardware_bits(result), hardware_bits(baseline) if baseline else None
    found = {"hardware_bits": bits}
    if bits is not None and base is not None:
        found["added_bits"] = bits - base
    if result.trusted_bytes:
        found["trusted_bytes"] = sum(result.trusted_bytes.values())
        peak = result.counters.get("enclaves.peak_live")
        found["capacity"] = peak if result.status == "ok" else None
    return found
