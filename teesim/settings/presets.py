"""Platform presets and TEE designs, as their TOML files give them."""

import fnmatch
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.errors import InputError, unknown
from teesim.settings.declarations import SETTINGS, declared, parse_values
from teesim.settings.kinds import Choice, Pluggable
from teesim.sources import blaming, catalogue, flatten, read_toml


@dataclass(frozen=True)
class Platform:
    description: str
    values: dict[str, Any]
    sources: dict[str, str]


def load_platform(name: str, extended_by: tuple[Path, ...] = ()) -> Platform:
    """A built-in preset, or a user's file, which extends the default unless it names another."""
    built_in = catalogue("configs/platforms")
    path = built_in.get(name, Path(name))
    table = read_toml(path)
    with blaming(path):
        if path in extended_by:
            raise InputError("it extends itself")
        for part in table.keys() - {"description", "extends", "set"}:
            raise unknown(
                "part", part, ["description", "extends", "set"], "settings go under [set]"
            )
        base = Platform("", {}, {})
        if parent := table.get(
            "extends", None if name in built_in else SETTINGS["platform"].default
        ):
            parent = SETTINGS["platform"].kind.parse(parent, path.parent)
            base = load_platform(parent, (*extended_by, path))
        entries = {
            declared(key).key: entry if isinstance(entry, dict) else {"value": entry}
            for key, entry in flatten(table.get("set", {})).items()
        }
        for key in entries:
            if SETTINGS[key].scope not in ("hardware", "simulator"):
                raise InputError(f"{key} is not hardware; set it in the experiment or with --set")
        values = parse_values({key: entry["value"] for key, entry in entries.items()}, path.parent)
    sources = {key: str(entry.get("source", "assumed")) for key, entry in entries.items()}
    return Platform(str(table.get("description", "")), base.values | values, base.sources | sources)


# What a user's design reads, unless it has a design.toml.
_ISOLATING = ["runtime.verify", "attestation.*"]


@dataclass(frozen=True)
class Design:
    ignored: set[str]  # the settings that only other designs read
    defaults: dict[str, Any]  # such as the hardware that it needs
    binding: str = "machine"  # the folder of firmware/monitor/ for the mode that it runs in


def _claimed_by(path: Path) -> set[str]:
    globs = read_toml(path).get("settings", _ISOLATING) if path.exists() else _ISOLATING
    with blaming(path):
        if not isinstance(globs, list):
            raise InputError('settings must be a list, such as ["lpmp.*", "runtime.verify"]')
        for glob in globs:
            if not fnmatch.filter(SETTINGS, str(glob)):
                raise unknown("setting", str(glob), SETTINGS, "`teesim list settings` has them all")
    return {key for glob in globs for key in fnmatch.filter(SETTINGS, glob)}


def _defaults(path: Path) -> dict[str, Any]:
    table = read_toml(path) if path.exists() else {}
    parts = ["description", "settings", "binding", "defaults"]
    with blaming(path):
        for part in table.keys() - parts:
            raise unknown("part", part, parts)
        if not isinstance(given := table.get("defaults", {}), dict):
            raise InputError("defaults must be a table of settings")
        defaults = parse_values(flatten(given), path.parent)
        for key in defaults:
            if SETTINGS[key].scope == "input" or isinstance(SETTINGS[key].kind, Pluggable):
                raise InputError(f"{key} is not a design's to choose; give it with --set")
    return defaults


def _binding(path: Path) -> str:
    named = read_toml(path).get("binding", "machine") if path.exists() else "machine"
    with blaming(path), blaming("binding"):
        return str(Choice("machine", "hypervisor").parse(named, path.parent))


def load_design(tee: str) -> Design:
    """`tee` is a name, or a user's folder."""
    built_in = catalogue("configs/tees")
    file = built_in.get(tee, Path(tee, "design.toml"))
    claimed = {key for path in built_in.values() for key in _claimed_by(path)}
    return Design(claimed - _claimed_by(file), _defaults(file), _binding(file))
