"""Platform presets and TEE designs, as their TOML files give them."""

import fnmatch
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.common.reading import MOST_DEPTH, read_toml
from teesim.common.sources import catalogue
from teesim.common.tables import flatten, with_known_keys
from teesim.settings.declarations import SETTINGS, declared, parse_values
from teesim.settings.kinds import Choice, Pluggable


@dataclass(frozen=True)
class Platform:
    description: str
    values: dict[str, Any]
    sources: dict[str, str]
    files: tuple[Path, ...] = ()  # its own, and those that it extends


def _with_source(entry: object) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {"value": entry}
    return {key.lower(): value for key, value in entry.items()}


def load_platform(name: str, extended_by: tuple[Path, ...] = ()) -> Platform:
    """A built-in preset, or a user's file, which extends the default unless it names another."""
    built_in = catalogue("configs/platforms")
    path = built_in.get(name, Path(name))
    table = read_toml(path)
    with blaming(path):
        if path in extended_by:
            raise InputError("it extends itself")
        if len(extended_by) > MOST_DEPTH:
            raise InputError(f"more than {MOST_DEPTH} files extend one another")
        parts = ["description", "extends", "set"]
        table = with_known_keys(table, "part", parts, "settings go under [set]")
        if not (table.get("set") or "extends" in table):
            raise InputError(
                'it describes no hardware; give settings under [set], or extends = "NAME"'
            )
        base = Platform("", {}, {})
        if parent := table.get(
            "extends", None if name in built_in else SETTINGS["platform"].default
        ):
            parent = SETTINGS["platform"].kind.parse(parent, path.parent)
            base = load_platform(parent, (*extended_by, path))
        entries = {
            declared(key).key: _with_source(entry)
            for key, entry in flatten(table.get("set", {})).items()
        }
        for key in entries:
            if SETTINGS[key].scope not in ("hardware", "simulator"):
                raise InputError(f"{key} is not hardware; set it in the experiment or with --set")
        values = parse_values({key: entry["value"] for key, entry in entries.items()}, path.parent)
    sources = {key: str(entry.get("source", "assumed")) for key, entry in entries.items()}
    description = str(table.get("description", ""))
    return Platform(description, base.values | values, base.sources | sources, (path, *base.files))


# What a user's design reads, unless it has a design.toml.
_ISOLATING = ["runtime.verify", "attestation.*"]
_DESIGN_PARTS = ["description", "settings", "ignores", "binding", "defaults"]


@dataclass(frozen=True)
class Design:
    ignored: set[str]  # the settings that only other designs read
    defaults: dict[str, Any]  # such as the hardware that it needs
    binding: str = "machine"  # the folder of firmware/monitor/ for the mode that it runs in
    unheeded: set[str] = field(default_factory=set)  # common settings that it cannot follow


def _matching(globs: object) -> set[str]:
    listed = [str(glob).lower() for glob in (globs if isinstance(globs, list) else [globs])]
    for glob in listed:
        if not fnmatch.filter(SETTINGS, glob):
            raise unknown("setting", glob, SETTINGS, "`teesim list settings` has them all")
    return {key for glob in listed for key in fnmatch.filter(SETTINGS, glob)}


def _defaults(given: object, folder: Path) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError("defaults must be a table of settings")
    defaults = parse_values(flatten(given), folder)
    for key in defaults:
        if SETTINGS[key].scope == "input" or isinstance(SETTINGS[key].kind, Pluggable):
            raise InputError(f"{key} is not a design's to choose; give it with --set")
    return defaults


def load_design(tee: str) -> Design:
    """`tee` is a name, or a user's folder."""
    built_in = catalogue("configs/tees")
    claimed = _matching(
        [glob for path in built_in.values() for glob in read_toml(path)["settings"]]
    )
    file = built_in.get(tee, Path(tee, "design.toml"))
    table = read_toml(file) if file.exists() else {}
    with blaming(file):
        table = with_known_keys(table, "part", _DESIGN_PARTS)
        with blaming("binding"):
            named = table.get("binding", "machine")
            binding = Choice("machine", "hypervisor").parse(named, file.parent)
        return Design(
            claimed - _matching(table.get("settings", _ISOLATING)),
            _defaults(table.get("defaults", {}), file.parent),
            binding,
            _matching(table.get("ignores", [])),
        )
