"""The plausible range of a value that a preset only assumes.

Two numbers are the ends of an interval. Any other list has the values themselves.
"""

import math
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError
from teesim.settings.kinds import Kind
from teesim.settings.quantities import Count


def parse_range(kind: Kind, given: object, value: Any, folder: Path) -> list[Any]:
    """Numbers come in order. `value` is the preset's own."""
    listed = given if isinstance(given, list) else []
    values = list(dict.fromkeys(kind.parse(each, folder) for each in listed))
    if len(values) < 2:
        raise InputError(
            f"{given!r} is not allowed; give its ends, as in [5, 20], or a list of its values"
        )
    values = sorted(values) if isinstance(kind, Count) else values
    if not (values[0] <= value <= values[-1] if isinstance(kind, Count) else value in values):
        raise InputError(f"{show_range(kind, values)} leaves out the value, {kind.show(value)}")
    return values


def _is_interval(kind: Kind, values: list[Any]) -> bool:
    return isinstance(kind, Count) and len(values) == 2


def show_range(kind: Kind, values: list[Any]) -> str:
    return (" to " if _is_interval(kind, values) else " or ").join(map(kind.show, values))


def value_at(kind: Kind, values: list[Any], place: float) -> Any:
    """`place` is from 0 to 1. Each value of the range has an equal share of that."""

    def step(count: int) -> int:
        return min(math.floor(place * count), count - 1)

    if not (_is_interval(kind, values) and isinstance(kind, Count)):
        return values[step(len(values))]
    low, high = values
    if kind.power_of_two:
        return low << step((high // low).bit_length())
    if kind.whole:
        return low + step(high - low + 1)
    return min(max(float(f"{low + place * (high - low):.6g}"), low), high)
