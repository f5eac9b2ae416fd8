"""One point of the design space: every setting resolved, and the whole checked."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim import communication, modes, tweaks
from teesim.errors import InputError, unknown
from teesim.settings.declarations import PARAMETER, PLUGIN, SETTINGS, show
from teesim.settings.encryption import check_engine, unused_by_engine, with_engine_defaults
from teesim.settings.hardware import HARDWARE
from teesim.settings.kinds import Pluggable
from teesim.settings.plugins import Plugin, declared_by, load_plugin
from teesim.settings.presets import load_design, load_platform
from teesim.sources import blaming, firmware_constant
from teesim.workloads import Grouping, load_workload, members

MEGAPAGE = 2 << 20
LEAST_BANDWIDTH = {"dram.bandwidth": 10**7, "disk.bandwidth": 10**4, "net.bandwidth": 10**4}
TWEAK_CACHE = ("rvas.tweak_ways", "rvas.low_offset_bits", "rvas.hashed_index")
ONLY_FOR_GEM5 = {"gem5.core", "gem5.setup"}
ONLY_FOR_SPIKE = {"engine", "checker", "interleave.cycles", "limit.stuck"}
LEAST_RESIDENT = 64 << 10
PLUGGABLE = [key for key, each in SETTINGS.items() if isinstance(each.kind, Pluggable)]


def _keys_under(*prefixes: str) -> set[str]:
    return {key for key in SETTINGS if key.startswith(prefixes)}


DEFAULTS = {key: each.default for key, each in SETTINGS.items() if not key.startswith(PARAMETER)}
ONLY_FOR_GROUPS, ONLY_FOR_VIRTIO = _keys_under("comm."), _keys_under("disk.", "net.")
WITHOUT_DEFAULT = [key for key, _, default, _ in HARDWARE if default is None]


@dataclass(frozen=True)
class Point:
    settings: dict[str, Any]
    # Less those that cannot bear on the run, so that points which differ only there run once.
    effective: dict[str, Any]
    plugins: tuple[Plugin, ...] = ()
    grouping: Grouping | None = None


class Resolver:
    """Makes points, reading each preset and plug-in once."""

    def __init__(self) -> None:
        self._platform = functools.cache(load_platform)
        self._members = functools.cache(members)
        self._design = functools.cache(load_design)
        self._plugin = functools.cache(load_plugin)
        self._workload = functools.cache(load_workload)
        self._beneath = functools.cache(self._defaults_of)

    def _defaults_of(self, platform: str, tee: str) -> dict[str, Any]:
        preset = self._platform(platform).values
        chosen = {key: value for key, value in preset.items() if value != DEFAULTS[key]}
        return DEFAULTS | self._design(tee).defaults | chosen

    def _grouping(self, programs: list[str]) -> Grouping | None:
        grouped = [name for name in programs if self._workload(name).grouping]
        if grouped and len(programs) > 1:
            raise InputError(f"workload: {grouped[0]} takes every enclave; run it alone")
        return self._workload(grouped[0]).grouping if grouped else None

    def plugins(self, given: dict[str, Any]) -> list[Plugin]:
        preset = self._platform(given.get("platform", DEFAULTS["platform"])).values
        chosen = {key: given.get(key, preset.get(key, DEFAULTS[key])) for key in PLUGGABLE}
        ignored = self._design(chosen["tee"]).ignored
        found = (self._plugin(key, value) for key, value in chosen.items() if key not in ignored)
        return [plugin for plugin in found if plugin]

    def resolve(self, given: dict[str, Any], spare: Collection[str] = ()) -> Point:
        """`given` is as parse_values() leaves it. `spare` are the settings of the plug-ins at a
        sweep's other points, which this one ignores."""
        named = given.get("workload") or []
        named = [named] if isinstance(named, str) else named
        if (programs := [each for name in named for each in self._members(name)]) != named:
            # A suite runs whole, with an enclave for each of its programs.
            given = {"enclaves": len(programs)} | given | {"workload": programs}
        platform, tee = (given.get(key, DEFAULTS[key]) for key in ("platform", "tee"))
        plugins, design = self.plugins(given), self._design(tee)
        settings = _with_own_settings(self._beneath(platform, tee) | given, plugins, spare)
        if (settings["workload"] is None) == (settings["firmware"] is None):
            raise InputError("set either workload or firmware, to say what is to run")
        settings = with_engine_defaults(settings)
        if settings["core.hypervisor"] and settings["isa"]:
            settings["isa"] = SETTINGS["isa"].kind.parse(f"{settings['isa']}_h", Path())
        ignored = design.ignored | unused_by_engine(settings)
        ignored |= ONLY_FOR_SPIKE if settings["backend"] == "gem5" else ONLY_FOR_GEM5
        if settings["host"] != "linux":
            ignored |= {"linux.intercept"}
        elif settings["tee"] == "none":
            settings["client"] = "enclave"  # all are processes, side by side
        if "hyperenclave.mode" not in ignored:
            settings["runtime.port"] = modes.ports_of(settings)[0]
        if grouping := self._grouping(programs):
            settings |= communication.implied(grouping, settings, given)
        else:
            ignored |= ONLY_FOR_GROUPS
        effective = without(settings, ignored)
        effective |= {plugin.key: plugin.name for plugin in plugins}
        _check_hardware(effective)
        check_engine(effective)
        effective = _without_idle_hardware(effective)
        if settings["workload"]:
            _check_memory(effective)
            _refuse_what_only_firmware_takes(effective)
            _check_place(effective, grouping)
        elif unused := [key for key in ("files", "root", "outputs") if settings[key]]:
            raise InputError(f"{unused[0]} is for a workload; firmware gets its files in an initrd")
        return Point(settings, effective, tuple(plugins), grouping)


def without(settings: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Many times quicker than a comprehension, which tells over 100,000 points."""
    kept = settings.copy()
    for key in keys:
        kept.pop(key, None)
    return kept


def _with_own_settings(
    settings: dict[str, Any], plugins: list[Plugin], spare: Collection[str]
) -> dict[str, Any]:
    declared = declared_by(plugins)
    own = {key for key in settings.keys() - DEFAULTS.keys() if key.startswith(PLUGIN)}
    resolved = without(settings, own)
    if strays := own - {*declared, *spare}:
        known = sorted({*declared, *spare})
        listing = f"the plug-ins in use declare {', '.join(known) or 'none'}"
        raise unknown("setting", min(strays), known, listing)
    for key, setting in declared.items():
        with blaming(key):
            resolved[key] = setting.kind.parse(settings.get(key, setting.default), Path())
    return resolved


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


def _without_idle_hardware(settings: dict[str, Any]) -> dict[str, Any]:
    idle: tuple[str, ...] = () if settings["rvas.tweak_entries"] else TWEAK_CACHE
    if not settings["rvas.enabled"]:
        idle = ("rvas.cpu_key", "rvas.tweak_entries", *TWEAK_CACHE)
    if not settings["virtio.enabled"]:
        idle += tuple(ONLY_FOR_VIRTIO)
    return without(settings, idle)


def _check_hardware(settings: dict[str, Any]) -> None:
    if lacking := [key for key in WITHOUT_DEFAULT if settings[key] is None]:
        raise InputError(f"{settings['platform']}: it lacks {lacking[0]}; have it extend a preset")
    _check_caches(settings)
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
    for key in ("kernel", "initrd", "bootargs", "console.prompt"):
        if settings[key]:
            raise InputError(f"{key} is for firmware, which `teesim exec` runs")
    for key in ("roi.begin", "roi.end"):
        if settings[key].startswith("text:"):
            raise InputError(
                f"{key}: a workload's output reaches the console only after the run; "
                "use a mark or a symbol"
            )


def _check_place(settings: dict[str, Any], grouping: Grouping | None) -> None:
    if settings["place"] != "host":
        return
    if settings["enclaves"] > (most := firmware_constant("MAX_CLIENTS")):
        raise InputError(f"place=host: the host runs at most {most} processes; lower enclaves")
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
    if pool // chunk > (most := firmware_constant("MAX_CHUNKS")):
        raise InputError(
            f"{_quote(settings, 'memory.pool')} has more than {most} chunks; "
            "lower it, or raise memory.chunk"
        )
    if pool // settings.get("zion.block", chunk) > most:
        raise InputError(
            f"{_quote(settings, 'memory.pool')} has more than {most} blocks; "
            "lower it, or raise zion.block"
        )
    if "vm.vcpus" in settings and settings["memory.reclaim"]:
        raise InputError("memory.reclaim: the host keeps whatever its guests have not touched")
    if "hyperenclave.mode" in settings and settings["memory.reclaim"]:
        raise InputError("memory.reclaim: hyperenclave's memory is reserved for good at boot")
    if resident := settings.get("servas.resident"):
        if resident < LEAST_RESIDENT:
            raise InputError(f"{_quote(settings, 'servas.resident')} must be 0, or 64KiB or more")
        if settings["runtime.pages"] == "2MiB":
            raise InputError("servas.resident: only small pages swap; set runtime.pages=4KiB")
    if chunk < MEGAPAGE and settings["runtime.pages"] == "2MiB":
        raise InputError(
            f"{_quote(settings, 'memory.chunk')} cannot hold a 2MiB page; set runtime.pages=4KiB"
        )
