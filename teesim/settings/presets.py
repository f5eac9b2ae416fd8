"""Platform presets and TEE designs, as their TOML files give them."""

import fnmatch
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.errors import InputError, unknown
from teesim.settings.declarations import SETTINGS, declared, parse_values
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


def _claimed_by(path: Path) -> list[str]:
    table = read_toml(path)
    globs = table.get("settings", _ISOLATING)
    with blaming(path):
        for part in table.keys() - {"description", "settings"}:
            raise unknown("part", part, ["description", "settings"])
        if not isinstance(globs, list):
            raise InputError('settings must be a list, such as ["lpmp.*", "runtime.verify"]')
        for glob in globs:
            if not fnmatch.filter(SETTINGS, str(glob)):
                raise unknown("setting", str(glob), SETTINGS, "`teesim list settings` has them all")
    return globs


def settings_of_other_designs(tee: str) -> set[str]:
    """Those that only other designs read. `tee` is a name, or a user's folder."""
    built_in = catalogue("configs/tees")
    file = built_in.get(tee, Path(tee, "design.toml"))

    def keys(globs: list[str]) -> set[str]:
        return {key for glob in globs for key in fnmatch.filter(SETTINGS, glob)}

    claimed = [glob for path in built_in.values() for glob in _claimed_by(path)]
    return keys(claimed) - keys(_claimed_by(file) if file.exists() else _ISOLATING)
