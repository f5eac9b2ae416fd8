"""The values of an axis, with its ranges and patterns written out."""

import fnmatch
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from teesim.common.errors import InputError, blaming
from teesim.common.sources import catalogue
from teesim.common.tables import flatten
from teesim.experiments.lineup import lineup
from teesim.settings.declarations import declared
from teesim.settings.kinds import Kind, Plain
from teesim.settings.quantities import Amount, Chance, Count

MOST_POINTS = 100_000
# Of all axes. Two of this many can still move together, or be held to one value by a setting.
MOST_VALUES = 2 * MOST_POINTS
_RANGE = re.compile(r"(?P<first>.+?)\.\.(?P<last>[^:]+)(?::\s*(?P<times>[x×])?(?P<step>.+))?", re.I)
_OF_NUMBERS = re.compile(r"-?[\d.]+\.\.-?[\d.]+(:\s*[x×]?[\d.]+)?", re.I)
_FACTOR = Chance(1, 1e9)

T = TypeVar("T")


@dataclass(frozen=True)
class _Range:
    """Counted before it is written out. Decimal, so that steps of 0.1 reach their end."""

    first: Decimal
    last: Decimal
    step: Decimal
    multiplies: bool

    @property
    def most(self) -> int:
        if self.multiplies:
            return math.floor((self.last / self.first).ln() / self.step.ln()) + 2
        return math.floor((self.last - self.first) / self.step) + 1

    def values(self) -> Iterable[Decimal]:
        value = self.first
        while value <= self.last:
            yield value
            value = value * self.step if self.multiplies else value + self.step


def _range(kind: Count, written: re.Match[str], folder: Path) -> _Range:
    first, last = (Decimal(str(kind.parse(written[end], folder))) for end in ("first", "last"))
    if first > last:
        raise InputError(f"{written[0]} is empty; give the lower end first")
    counts = type(kind) in (Count, Amount) and "b" not in written[0].lower()
    if not (written["step"] or counts):
        example = kind.show(last - first if kind.whole else (last - first) / 4)
        raise InputError(f"{written[0]} needs a step; add one, as in :{example} or :x2")
    step_kind = _FACTOR if written["times"] else replace(kind, low=0, power_of_two=False)
    step = Decimal(str(step_kind.parse(written["step"] or 1, folder)))
    if (first * step if written["times"] else first + step) <= first:
        raise InputError(f"{written[0]} never reaches its end; give another start or step")
    return _Range(first, last, step, bool(written["times"]))


def _built_in_like(key: str, pattern: str) -> list[str]:
    """Of the workloads, or of the designs that isolate."""
    designs = (name for name, place in lineup().items() if not place.baseline)
    among = designs if key == "tee" else catalogue("workloads")
    if not (names := fnmatch.filter(among, pattern.strip().lower())):
        raise InputError(f"no built-in {key} matches {pattern}; see `teesim list {key}s`")
    return names


def _parts(key: str, value: Any, folder: Path) -> list[Any]:
    kind = declared(key).kind
    if not isinstance(value, str):
        return [value]
    if isinstance(kind, Plain) and _OF_NUMBERS.fullmatch(value):
        kind = (Chance if "." in value.replace("..", "") else Count)(-1e15, 1e15)
    if isinstance(kind, Count) and (written := _RANGE.fullmatch(value)):
        return [_range(kind, written, folder)]
    if key in ("workload", "tee") and re.search("[*?]", value) and not (folder / value).exists():
        return _built_in_like(key, value)
    return [value]


def _items(listed: Any) -> Sequence[Any]:
    if isinstance(listed, range) and listed[MOST_POINTS:]:
        raise InputError(f"{listed} passes the limit of {MOST_POINTS:,} points")
    return listed if isinstance(listed, list | tuple | range) else [listed]


def _values(kind: Kind, part: Any, folder: Path) -> list[Any]:
    if not isinstance(part, _Range):
        return [kind.parse(part, folder)]
    written = ((each, f"{each.normalize():f}") for each in part.values())
    if isinstance(kind, Count):
        return [kind.checked(each, text) for each, text in written]
    return [kind.parse(text, folder) for _, text in written]


def parse_axes(given: Mapping[str, Any], folder: Path) -> dict[str, list[Any]]:
    """A value may come twice, as it must among axes that move together."""
    parts, total = {}, 0
    for name, listed in flatten(given).items():
        key = declared(name).key
        with blaming(key):
            parts[key] = [part for item in _items(listed) for part in _parts(key, item, folder)]
            count = sum(part.most if isinstance(part, _Range) else 1 for part in parts[key])
            if not count:
                raise InputError("an axis needs at least one value")
            if count > MOST_POINTS or (total := total + count) > MOST_VALUES:
                raise InputError(
                    f"its {count:,} values take the axes past the limit of {MOST_POINTS:,} points"
                )
    axes = {}
    for key, each in parts.items():
        with blaming(key):
            axes[key] = [v for part in each for v in _values(declared(key).kind, part, folder)]
    return axes


def distinct(values: Iterable[T]) -> list[T]:
    """Each once, where it first comes. They are canonical, but may be lists or tables."""
    return list({repr(value): value for value in values}.values())
