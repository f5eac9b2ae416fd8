"""Platform presets, as their TOML files give them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming
from teesim.common.reading import MOST_DEPTH, read_toml
from teesim.common.sources import catalogue
from teesim.common.tables import flatten, with_known_keys
from teesim.settings.declarations import SETTINGS, declared, parse_values
from teesim.settings.ranges import parse_range

# What stands behind a value. The last is for one that a run does not take from its preset.
FOOTINGS = ("measured", "fitted", "documented", "assumed", "changed")


@dataclass(frozen=True)
class Platform:
    description: str
    values: dict[str, Any]
    sources: dict[str, str]
    files: tuple[Path, ...] = ()  # its own, and those that it extends
    ranges: dict[str, list[Any]] = field(default_factory=dict)  # of what is only assumed


def footing_of(source: str) -> str:
    """A source begins with its footing, unless it names a document."""
    words = source.strip().lower() or "assumed"
    return next((each for each in FOOTINGS[:-1] if words.startswith(each)), "documented")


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
        ranges = {key: each for key, each in base.ranges.items() if key not in entries}
        for key in (key for key in entries if "range" in entries[key]):
            with blaming(f"{key}: range"):
                given = entries[key]["range"]
                ranges[key] = parse_range(SETTINGS[key].kind, given, values[key], path.parent)
    sources = {key: str(entry.get("source", "assumed")) for key, entry in entries.items()}
    description = str(table.get("description", ""))
    files = (path, *base.files)
    return Platform(description, base.values | values, base.sources | sources, files, ranges)
