"""How the built-in designs stand side by side, by the table [comparison] of each one's file."""

import fnmatch
import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

from teesim.common.errors import blaming
from teesim.common.reading import read_toml
from teesim.common.sources import catalogue
from teesim.common.tables import flatten, with_known_keys


@dataclass(frozen=True)
class Place:
    order: float = math.inf  # designs that give none come last, by name
    colour: str | None = None  # in every figure; or else whichever is free
    baseline: bool = False  # it isolates nothing, so no pattern matches it


@functools.cache
def lineup() -> dict[str, Place]:
    """By name, in order."""
    places, keys = {}, [each.name for each in fields(Place)]
    for name, path in catalogue("configs/tees").items():
        given = read_toml(path).get("comparison", {})
        with blaming(f"{path}: [comparison]"):
            places[name] = Place(**with_known_keys(given, "key", keys))
    return dict(sorted(places.items(), key=lambda item: item[1].order))


def absent_designs(experiments: Iterable[Path]) -> list[str]:
    """Those that these built-in experiments name, and that have been deleted from the tree."""
    named = {
        name
        for path in experiments
        for key, value in flatten(read_toml(path)).items()
        if key.rpartition(".")[2] == "tee"
        for name in (value if isinstance(value, list) else [value])
    }
    return sorted(name for name in named if not fnmatch.filter(lineup(), name))
