"""Designs, hosts and back ends, as their files in configs/ describe them."""

import fnmatch
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.common.reading import read_toml
from teesim.common.sources import catalogue
from teesim.common.tables import flatten, with_known_keys
from teesim.settings.declarations import COMPONENTS, OWN_SETTINGS, SETTINGS, parse_values
from teesim.settings.events import Event, parse_events
from teesim.settings.kinds import Choice, Pluggable

# What a user's design reads, unless it has a design.toml.
_ISOLATING = ["runtime.verify", "attestation.*"]
_DESIGN_PARTS = ["description", "settings", "ignores", "binding", "defaults"]
_DESIGN_PARTS += ["comparison", "events"]


@dataclass(frozen=True)
class DesignFile:
    # The built-in design whose code in the harness and the runtime it has: itself, or for a
    # user's, such as a copy, the one whose own settings it reads.
    base: str | None
    ignored: set[str]  # the settings that only other designs read
    refused: set[str]  # common settings that it cannot follow, and so runs only at their defaults
    defaults: dict[str, Any]  # such as the hardware that it needs
    binding: str  # the folder of firmware/monitor/ for the mode that it runs in
    events: list[Event]  # its own, through which settings act under it

    @property
    def has_guests(self) -> bool:
        """Whether its enclaves are virtual machines."""
        return "vm.vcpus" not in self.ignored


@dataclass(frozen=True)
class BackendFile:
    ignored: set[str]  # the settings that only other back ends read
    refused: list[str]  # those of the machine that it does not heed
    replaced: set[str]  # those for which it has models of its own
    fixed: list[str]  # the hardware that it has built in, and so checks itself


@functools.cache
def _keys_like(glob: str) -> list[str]:
    if glob in SETTINGS.keys():  # noqa: SIM118 (only those that it lists)
        return [glob]
    if keys := fnmatch.filter(SETTINGS, glob):
        return keys
    raise unknown("setting", glob, SETTINGS, "`teesim list settings` has them all")


def _matching(globs: object) -> set[str]:
    listed = globs if isinstance(globs, list) else [globs]
    return {key for glob in listed for key in _keys_like(str(glob).lower())}


def _read_by_each(key: str) -> dict[str, set[str]]:
    """For each choice of `key`: the settings that it declares, and those that it lists."""
    return {
        name: set(OWN_SETTINGS[key][name]) | _matching(read_toml(path).get("settings", []))
        for name, path in catalogue(COMPONENTS[key]).items()
    }


def ignored_under(key: str, name: str, listed: object = ()) -> set[str]:
    """What only the other choices of `key` read. A user's choice reads the `listed` settings."""
    read = _read_by_each(key)
    return set().union(*read.values()) - (read[name] if name in read else _matching(listed))


def _defaults(given: object, folder: Path) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError("defaults must be a table of settings")
    defaults = parse_values(flatten(given), folder)
    for key in defaults:
        if SETTINGS[key].scope == "input" or isinstance(SETTINGS[key].kind, Pluggable):
            raise InputError(f"{key} is not a design's to choose; give it with --set")
    return defaults


def _copied(declarations: object) -> set[str]:
    """The settings that a design's file declares, which a user's has to leave as they are."""
    files = map(read_toml, catalogue(COMPONENTS["tee"]).values() if declarations else ())
    known = [pair for each in files for pair in each.get("declares", {}).items()]
    if not isinstance(declarations, dict) or any(x not in known for x in declarations.items()):
        raise InputError(
            "[declares] may only repeat what a built-in design declares; give other values "
            "under [defaults], and declare new settings with SETTING() in C"
        )
    return set(declarations)


def load_design(tee: str) -> DesignFile:
    """`tee` is a name, or a user's folder."""
    built_in = catalogue(COMPONENTS["tee"]).get(tee)
    file = built_in or Path(tee, "design.toml")
    table = read_toml(file) if file.exists() else {}
    with blaming(file):
        copied = _copied(table.pop("declares", {}))
        table = with_known_keys(table, "part", _DESIGN_PARTS)
        with blaming("binding"):
            named = table.get("binding", "machine")
            binding = Choice("machine", "hypervisor").parse(named, file.parent)
        ignored = ignored_under("tee", tee, table.get("settings", _ISOLATING)) - copied
        read = (name for name, own in OWN_SETTINGS["tee"].items() if own.keys() - ignored)
        return DesignFile(
            tee if built_in else next(read, None),
            ignored,
            _matching(table.get("ignores", [])),
            _defaults(table.get("defaults", {}), file.parent),
            binding,
            parse_events(table.get("events", {})),
        )


def load_backend(name: str) -> BackendFile:
    """A new setting of the machine is refused until the back end's file lists it."""
    table = read_toml(catalogue(COMPONENTS["backend"])[name])
    ignored, replaced = ignored_under("backend", name), _matching(table.get("replaces", []))
    accepted = _matching(table["heeds"]) | replaced | ignored | set(OWN_SETTINGS["backend"][name])
    machine = [key for key, each in SETTINGS.items() if each.scope in ("hardware", "simulator")]
    refused = [key for key in (*machine, "extlib", "extension") if key not in accepted]
    hardware = [key for key in refused if SETTINGS[key].scope == "hardware"]
    fixed = hardware if table.get("fixes_hardware") else []
    return BackendFile(ignored, [key for key in refused if key not in fixed], replaced, fixed)
