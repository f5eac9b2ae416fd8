"""From what a user gives to a point. Its design, host and back end each have their say."""

import functools
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.jobs.backend import backend_of
from teesim.jobs.component import Component
from teesim.jobs.design import design_of
from teesim.jobs.host import host_of
from teesim.settings import checks, communication, ignoring, memory_map
from teesim.settings.components import ignored_under, load_backend, load_design
from teesim.settings.declarations import PLUGIN, SETTINGS
from teesim.settings.encryption import check_engine, unused_by_engine, with_engine_defaults
from teesim.settings.plugins import Plugin, declared_by, load_plugin
from teesim.settings.point import DEFAULTS, PLUGGABLE, Point, without
from teesim.settings.presets import load_platform
from teesim.settings.workloads import Grouping, load_workload, members

_NOT_FOR_PROCESSES = ignoring.ONLY_FOR_ENCLAVES | {"runtime.pages", "client", "firmware.bytewise"}


class Resolver:
    """Makes points, reading each preset and plug-in once."""

    def __init__(self) -> None:
        self._platform = functools.cache(load_platform)
        self._members = functools.cache(members)
        self._design = functools.cache(load_design)
        self._plugin = functools.cache(load_plugin)
        self._workload = functools.cache(load_workload)
        self._backend = functools.cache(load_backend)
        self._ignored = functools.cache(ignored_under)
        self._defaults = functools.cache(self._defaults_of)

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
        plugins, grouping = self.plugins(given), self._grouping(programs)
        settings = _with_own_settings(self._defaults(platform, tee) | given, plugins, spare)
        if (settings["workload"] is None) == (settings["firmware"] is None):
            raise InputError("set either workload or firmware, to say what is to run")

        settings = with_engine_defaults(settings)
        if settings["core.hypervisor"] and settings["isa"]:
            settings["isa"] = SETTINGS["isa"].kind.parse(f"{settings['isa']}_h", Path())
        settings["core.time_csr"] |= ignoring.has_hypervisor(settings)
        components = self._components(settings)
        for each in components:
            settings |= each.implied(settings, given)
        workloads = [self._workload(name) for name in programs]
        is_plain = bool(programs) and host_of(settings).is_plain(settings, workloads)
        if is_plain:  # a server and its client are both processes, side by side
            settings["client"] = "enclave"
        settings["memory.pool"] = given.get("memory.pool", memory_map.default_pool(settings))
        if grouping:
            least = host_of(settings).least_region(settings)
            settings |= communication.implied(grouping, settings, given, least)

        point = self._checked(settings, plugins, programs, grouping, is_plain)
        for each in components:
            each.check(point.effective)
        reasons = (each.why_unsupported(point) for each in components)
        reason = next(filter(None, reasons), None) or self._refused(point)
        reason = reason or memory_map.why_pool_is_too_large(settings)
        return replace(point, unsupported=reason) if reason else point

    def _components(self, settings: dict[str, Any]) -> list[type[Component]]:
        """Firmware of the user's own takes the place of the design and the host."""
        design = design_of(self._design(settings["tee"]))
        ours = [design, host_of(settings)] if settings["workload"] else []
        return [*ours, backend_of(settings)]

    def _checked(
        self,
        settings: dict[str, Any],
        plugins: list[Plugin],
        programs: list[str],
        grouping: Grouping | None,
        is_plain: bool,
    ) -> Point:
        design, backend = self._design(settings["tee"]), self._backend(settings["backend"])
        unused = {
            "tee": design.ignored,
            "mee.engine": unused_by_engine(settings),
            "backend": backend.ignored,
            "host": self._ignored("host", settings["host"]),
            "workload": set() if grouping else ignoring.ONLY_FOR_GROUPS,
        }
        effective = without(settings, chain(*unused.values()))
        effective |= {plugin.key: plugin.name for plugin in plugins}
        checks.check_hardware(effective)
        check_engine(effective)
        idle = ignoring.idle_hardware(effective)
        effective = without(effective, chain(*idle.values()))
        checks.check_software(effective, programs, grouping)

        clients = [each for each in map(self._workload, programs) if each.client]
        on_host = [
            each.tcp_port for each in clients if settings["client"] == "host" or not each.tcp_port
        ]
        replaced = backend.replaced and backend.replaced - backend_of(settings).passes_on(effective)
        moot = {"backend": replaced, "workload": set() if clients else {"client"}}
        if host_of(settings).marks_alarms and not settings["kernel"]:
            moot["host"] = {"limit.idle"}
        ignored = (
            unused,
            idle,
            moot,
            {"host": _NOT_FOR_PROCESSES} if is_plain else {},
            *(each.moot(settings) for each in self._components(settings)),
        )
        preset = self._platform(settings["platform"])
        return Point(
            settings,
            effective,
            design,
            preset,
            tuple(plugins),
            grouping,
            tuple(on_host),
            ignored,
            frozenset(replaced),
            is_plain,
        )

    def _refused(self, point: Point) -> str | None:
        """A run would look like a measurement of a value that it never saw."""
        settings = point.settings
        defaults = self._defaults(settings["platform"], settings["tee"])
        for key in sorted(point.design.refused) if settings["workload"] else ():
            if settings[key] != defaults.get(key):
                return ignoring.why_refused("tee", settings, key)
        for key in self._backend(settings["backend"]).refused:
            if point.effective.get(key, DEFAULTS[key]) != DEFAULTS[key]:
                return ignoring.why_refused("backend", settings, key)
        return None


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
