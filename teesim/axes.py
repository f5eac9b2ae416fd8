"""The values of an axis, with its ranges and patterns written out."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from teesim.errors import InputError
from teesim.settings.declarations import declared, parse_values
from teesim.settings.kinds import Chance, Count
from teesim.sources import blaming, catalogue, flatten

MOST_POINTS = 100_000
_RANGE = re.compile(r"(?P<first>.+?)\.\.(?P<last>[^:]+)(?::\s*(?P<times>[x×])?(?P<step>.+))?", re.I)
_FACTOR = Chance(1, 1e9)


def _range(kind: Count, written: re.Match[str], folder: Path) -> list[Decimal]:
    """Decimal, so that steps of 0.1 reach their end."""
    step_kind = _FACTOR if written["times"] else replace(kind, low=0, power_of_two=False)
    value, last = (Decimal(str(kind.parse(written[end], folder))) for end in ("first", "last"))
    step = Decimal(str(step_kind.parse(written["step"] or 1, folder)))
    values: list[Decimal] = []
    while value <= last:
        if len(values) == MOST_POINTS:
            raise InputError(f"{written[0]} passes the limit of {MOST_POINTS:,} points")
        values.append(value)
        value = value * step if written["times"] else value + step
        if value == values[-1]:
            raise InputError(f"{written[0]} never reaches its end; give another start or step")
    if not values:
        raise InputError(f"{written[0]} is empty; give the lower end first")
    return values


def _workloads_like(pattern: str) -> list[str]:
    if not (names := fnmatch.filter(catalogue("workloads"), pattern.strip().lower())):
        raise InputError(f"no built-in workload matches {pattern}; see `teesim list workloads`")
    return names


def _written_out(key: str, value: Any, folder: Path) -> list[Any]:
    kind = declared(key).kind
    if not isinstance(value, str):
        return [value]
    if isinstance(kind, Count) and (written := _RANGE.fullmatch(value)):
        return [f"{each.normalize():f}" for each in _range(kind, written, folder)]
    if key == "workload" and re.search("[*?]", value) and not (folder / value).is_file():
        return _workloads_like(value)
    return [value]


def parse_axes(given: Mapping[str, Any], folder: Path) -> dict[str, list[Any]]:
    axes = {}
    for name, listed in flatten(given).items():
        key = declared(name).key
        with blaming(key):
            items = listed if isinstance(listed, list | tuple | range) else [listed]
            if not (values := [each for item in items for each in _written_out(key, item, folder)]):
                raise InputError("an axis needs at least one value")
        axes[key] = [parse_values({key: value}, folder)[key] for value in values]
    return axes
