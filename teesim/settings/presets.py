"""Platform presets and TEE designs, as their TOML files give them."""

from dataclasses import dataclass
from fnmatch import fnmatch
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


def settings_of_other_designs() -> dict[str, set[str]]:
    """For each design, the settings that only other designs read."""
    claimed = {
        name: {
            key for key in SETTINGS for glob in read_toml(path)["settings"] if fnmatch(key, glob)
        }
        for name, path in catalogue("configs/tees").items()
    }
    return {name: set().union(*claimed.values()) - own for name, own in claimed.items()}
