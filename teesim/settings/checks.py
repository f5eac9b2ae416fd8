"""Refuses settings that are each allowed, but together make no machine."""

from typing import Any

from teesim.common.errors import InputError
from teesim.common.layouts import MAX_CHUNKS, MAX_CLIENTS, MAX_ENCLAVES
from teesim.settings import tweaks
from teesim.settings.declarations import show
from teesim.settings.hardware import HARDWARE
from teesim.settings.workloads import Grouping

MEGAPAGE = 2 << 20
LEAST_BANDWIDTH = {"dram.bandwidth": 10**7, "disk.bandwidth": 10**4, "net.bandwidth": 10**4}
WITHOUT_DEFAULT = [key for key, _, default, _ in HARDWARE if default is None]


def _quote(settings: dict[str, Any], key: str) -> str:
    return f"{key}={show(key, settings[key])}"


def _check_caches(settings: dict[str, Any]) -> None:
    for cache in ("l1i", "l1d", "l2", "l3"):
        size, ways = f"{cache}.size", f"{cache}.ways"
        sets, rest = divmod(settings[size], settings[ways] * settings["cache.line"])
        any_count = cache == "l3"
        if settings[size] and (rest or sets < 2 or (sets.bit_count() > 1 and not any_count)):
            raise InputError(
                f"{_quote(settings, size)} with {_quote(settings, ways)} and "
                f"{_quote(settings, 'cache.line')} must make "
                f"{'2, 3, 4' if any_count else '2, 4, 8, 16'}, ... sets"
            )


def _check_tweak_cache(settings: dict[str, Any]) -> None:
    if settings["rvas.tweak_entries"] % settings["rvas.tweak_ways"]:
        raise InputError(
            f"{_quote(settings, 'rvas.tweak_entries')} must be a multiple of "
            f"{_quote(settings, 'rvas.tweak_ways')}, or 0 for no tweak cache"
        )
    if settings["rvas.low_offset_bits"] > (most := tweaks.offset_bits(settings)):
        raise InputError(
            f"{_quote(settings, 'rvas.low_offset_bits')} must be at most {most}, the whole offset "
            f"with {_quote(settings, 'mmu.address_bits')} and {_quote(settings, 'cache.line')}"
        )


def check_hardware(settings: dict[str, Any]) -> None:
    if lacking := [key for key in WITHOUT_DEFAULT if settings[key] is None]:
        raise InputError(f"{settings['platform']}: it lacks {lacking[0]}; have it extend a preset")
    _check_caches(settings)
    if settings["fetch.bytes"] not in (0, 4, 8, 16, 32, 64):
        raise InputError(f"{_quote(settings, 'fetch.bytes')} must be 0, or 4, 8, 16, ...")
    if settings["rvas.enabled"] and settings["rvas.tweak_entries"]:
        _check_tweak_cache(settings)
    pool = settings["pmp.entries"] + settings["spmp.entries"]
    if settings["spmp.variant"] == "sspmp" and pool > 64:
        raise InputError(
            f"{_quote(settings, 'pmp.entries')} and {_quote(settings, 'spmp.entries')} must add up "
            "to 64 or fewer, since spmp.variant=sspmp makes one pool of them"
        )
    for key, least in LEAST_BANDWIDTH.items():
        if 0 < settings[key] < least:
            raise InputError(f"{_quote(settings, key)} is too low; give a unit, as in 3.2GB/s")
    for tlb in ("itlb", "dtlb"):
        entries, apart = f"{tlb}.entries", f"{tlb}.superpage_entries"
        small = settings[entries] - settings[apart]
        if small < 1 or small % settings["tlb.sector_pages"]:
            raise InputError(
                f"{_quote(settings, entries)} less {_quote(settings, apart)} must be one or more "
                f"times {_quote(settings, 'tlb.sector_pages')}"
            )
    sets, rest = divmod(settings["l2tlb.entries"], settings["l2tlb.ways"])
    if rest or sets.bit_count() > 1:
        raise InputError(
            f"{_quote(settings, 'l2tlb.entries')} must be {_quote(settings, 'l2tlb.ways')} "
            "times a power of two"
        )


def _refuse_what_only_firmware_takes(settings: dict[str, Any]) -> None:
    for key in ("kernel", "initrd", "dtb", "bootargs", "console.prompt"):
        if settings[key]:
            raise InputError(f"{key} is for firmware, which `teesim exec` runs")
    for key in ("roi.begin", "roi.end"):
        if settings[key].startswith("text:"):
            raise InputError(
                f"{key}: a workload's output reaches the console only after the run; "
                "use a mark or a symbol"
            )


def _check_enclaves(settings: dict[str, Any], programs: list[str]) -> None:
    if len(programs) > MAX_ENCLAVES:
        raise InputError(f"workload: at most {MAX_ENCLAVES} run at once; make an axis of them")
    if settings["enclaves"] < len(programs):
        raise InputError(
            f"{_quote(settings, 'enclaves')} is too few for {len(programs)} workloads, so "
            f"{programs[-1]} would never run; raise it, or leave it out"
        )


def _check_place(settings: dict[str, Any], grouping: Grouping | None) -> None:
    if settings["place"] != "host":
        return
    if settings["enclaves"] > MAX_CLIENTS:
        raise InputError(
            f"place=host: the host runs at most {MAX_CLIENTS} processes; lower enclaves"
        )
    asked = [key for key in ("outputs", "attestation.nonce", "memory.reclaim") if settings.get(key)]
    if asked or grouping:
        raise InputError(f"place=host makes no enclave, which {[*asked, 'this workload'][0]} needs")


def _check_memory(settings: dict[str, Any]) -> None:
    chunk, pool = settings["memory.chunk"], settings["memory.pool"]
    pinned = max(settings["memory.pinned"], chunk)
    for key in ("memory.pool", "memory.region"):
        if key in settings and (settings[key] % pinned or settings[key] < 2 * pinned):
            raise InputError(
                f"{_quote(settings, key)} must be two or more times the larger of "
                f"{_quote(settings, 'memory.chunk')} and {_quote(settings, 'memory.pinned')}"
            )
    if settings["memory.reclaim"] % pinned or settings["memory.reclaim"] >= pool:
        raise InputError(
            f"{_quote(settings, 'memory.reclaim')} must be below {_quote(settings, 'memory.pool')} "
            f"and a multiple of {show('memory.pinned', pinned)}"
        )
    if pool // chunk > MAX_CHUNKS:
        raise InputError(
            f"{_quote(settings, 'memory.pool')} has more than {MAX_CHUNKS} chunks; "
            "lower it, or raise memory.chunk"
        )
    if "vm.vcpus" in settings and settings["memory.reclaim"]:
        raise InputError("memory.reclaim: the host keeps whatever its guests have not touched")
    if chunk < MEGAPAGE and settings["runtime.pages"] == "2MiB":
        raise InputError(
            f"{_quote(settings, 'memory.chunk')} cannot hold a 2MiB page; set runtime.pages=4KiB"
        )


def check_software(
    settings: dict[str, Any], programs: list[str], grouping: Grouping | None
) -> None:
    if settings["workload"]:
        _check_enclaves(settings, programs)
        _check_memory(settings)
        _refuse_what_only_firmware_takes(settings)
        _check_place(settings, grouping)
    elif unused := [key for key in ("files", "root", "outputs") if settings[key]]:
        raise InputError(f"{unused[0]} is for a workload; firmware gets its files in an initrd")
