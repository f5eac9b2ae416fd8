"""One point of the design space: every setting resolved, and the whole checked."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.designs.hyperenclave import modes
from teesim.settings import communication
from teesim.settings.checks import (
    check_enclaves,
    check_hardware,
    check_memory,
    check_place,
    refuse_what_only_firmware_takes,
)
from teesim.settings.declarations import PARAMETER, PLUGIN, SETTINGS
from teesim.settings.encryption import check_engine, with_engine_defaults
from teesim.settings.ignoring import (
    Ignored,
    idle_hardware,
    ignored_by_choice,
    why_ignored,
    why_unheeded,
)
from teesim.settings.kinds import Pluggable
from teesim.settings.plugins import Plugin, declared_by, load_plugin
from teesim.settings.presets import load_design, load_platform
from teesim.settings.workloads import Grouping, load_workload, members

PLUGGABLE = [key for key, each in SETTINGS.items() if isinstance(each.kind, Pluggable)]
DEFAULTS = {key: each.default for key, each in SETTINGS.items() if not key.startswith(PARAMETER)}


@dataclass(frozen=True)
class Point:
    settings: dict[str, Any]
    # Less those that cannot bear on the run, so that points which differ only there run once.
    effective: dict[str, Any]
    plugins: tuple[Plugin, ...] = ()
    grouping: Grouping | None = None
    ignored: Ignored = field(default_factory=dict, compare=False)
    obstacle: str | None = None  # why it is unsupported, where that is known without a run

    def why_ignored(self, key: str) -> str | None:
        return why_ignored(key, self.settings, self.ignored)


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
        return DEFAULTS | self._design(tee).defaults | self._platform(platform).values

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
            given = given | {"workload": programs}
        if len(programs) > 1:
            given = {"enclaves": len(programs)} | given
        platform, tee = (given.get(key, DEFAULTS[key]) for key in ("platform", "tee"))
        plugins, design = self.plugins(given), self._design(tee)
        beneath = self._beneath(platform, tee)
        settings = _with_own_settings(beneath | given, plugins, spare)
        if (settings["workload"] is None) == (settings["firmware"] is None):
            raise InputError("set either workload or firmware, to say what is to run")
        settings = with_engine_defaults(settings)
        if settings["core.hypervisor"] and settings["isa"]:
            settings["isa"] = SETTINGS["isa"].kind.parse(f"{settings['isa']}_h", Path())
        if settings["host"] == "linux" and settings["tee"] == "none":
            settings["client"] = "enclave"  # all are processes, side by side
        obstacle = why_unheeded(settings, beneath, design.unheeded)
        if "hyperenclave.mode" not in design.ignored:
            port = modes.ports_of(settings)[0]
            if settings["place"] == "host" or given.get("runtime.port", port) == port:
                settings["runtime.port"] = port
            else:
                obstacle = (
                    f"hyperenclave.mode={settings['hyperenclave.mode']} has runtime.port={port}; "
                    "leave runtime.port out, and choose the mode"
                )
        if grouping := self._grouping(programs):
            settings |= communication.implied(grouping, settings, given)
        ignored = ignored_by_choice(settings, design.ignored, bool(grouping))
        effective = without(settings, chain(*ignored.values()))
        effective |= {plugin.key: plugin.name for plugin in plugins}
        check_hardware(effective)
        check_engine(effective)
        idle = idle_hardware(effective)
        effective = without(effective, chain(*idle.values()))
        if settings["workload"]:
            check_enclaves(effective, programs)
            check_memory(effective)
            refuse_what_only_firmware_takes(effective)
            check_place(effective, grouping)
        elif unused := [key for key in ("files", "root", "outputs") if settings[key]]:
            raise InputError(f"{unused[0]} is for a workload; firmware gets its files in an initrd")
        if not any(self._workload(name).client for name in programs):
            ignored["workload"] = ignored["workload"] | {"client"}
        obstacle = obstacle if settings["workload"] else None
        return Point(settings, effective, tuple(plugins), grouping, ignored | idle, obstacle)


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
