"""The [explore] table of an experiment: what a search looks for, and how many runs it may take."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from teesim.common.errors import InputError, blaming, unknown
from teesim.experiments.axes import MOST_POINTS
from teesim.settings.declarations import SETTINGS
from teesim.settings.kinds import Choice, Kind
from teesim.settings.metrics import NAME
from teesim.settings.quantities import Chance, Count, Size

MOST_OBJECTIVES = 4
_PLAIN: dict[str, Kind] = {
    "budget": Count(1, MOST_POINTS),
    "batch": Count(1, 10_000),
    "seed": Count(0, 2**31),
    "sampler": Choice("tpe", "random"),
}
_SPELLINGS = {"minimize": "minimise", "maximize": "maximise"}


class _Bound(Chance):
    aliases: ClassVar[dict[str, str]] = Count.aliases | Chance.aliases | Size.units


@dataclass(frozen=True)
class Constraint:
    column: str
    at_most: bool
    bound: float
    text: str

    def excess(self, value: Any) -> Any:
        """Zero or less where it holds."""
        return (value - self.bound) * (1 if self.at_most else -1) / (abs(self.bound) or 1)


@dataclass(frozen=True)
class Goal:
    objectives: dict[str, int]  # by column: 1 to minimise, and -1 to maximise
    constraints: list[Constraint] = field(default_factory=list)
    budget: int = 100
    batch: int = 4  # not the number of jobs, so that a search takes one path on any computer
    seed: int = 1
    sampler: str = "tpe"

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.objectives, *(each.column for each in self.constraints)]))


def _listed(given: object) -> list[str]:
    return [str(each).strip() for each in (given if isinstance(given, list | tuple) else [given])]


def _constraint(text: str) -> Constraint:
    if not (found := re.fullmatch(rf"({NAME})\s*(<=|>=|≤|≥)(.+)", text, re.IGNORECASE)):
        raise InputError(f'{text!r} is not allowed; use <= or >=, as in "overhead <= 5%"')
    column = found[1].lower()
    own = SETTINGS[column].kind if column in SETTINGS else None
    kind = own if isinstance(own, Count) else _Bound(-1e18, 1e18)
    with blaming(column):
        return Constraint(column, found[2] in ("<=", "≤"), kind.parse(found[3], Path()), text)


def _objectives(table: Mapping[str, Any]) -> dict[str, int]:
    signed = [
        (name.lower(), sign)
        for part, sign in (("minimise", 1), ("maximise", -1))
        for name in _listed(table.get(part, []))
    ]
    for name, count in Counter(name for name, _ in signed).items():
        if not re.fullmatch(NAME, name):
            raise InputError(f'{name!r} is no column; give a list, as in ["overhead", "cycles"]')
        if count > 1:
            raise InputError(f"{name} is an objective twice; keep one")
    if not 1 <= len(signed) <= MOST_OBJECTIVES:
        raise InputError(f"give 1 to {MOST_OBJECTIVES} objectives, under minimise and maximise")
    return dict(signed)


def parse_goal(given: object) -> Goal:
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table, not {given!r}")
    table = {_SPELLINGS.get(key.lower(), key.lower()): value for key, value in given.items()}
    if len(table) < len(given):
        raise InputError("a key is given twice, in two spellings; keep one")
    known = ["minimise", "maximise", "constraints", *_PLAIN]
    for key in table.keys() - set(known):
        raise unknown("key", key, known)
    plain = {}
    for key in table.keys() & _PLAIN.keys():
        with blaming(key):
            plain[key] = _PLAIN[key].parse(table[key], Path())
    with blaming("constraints"):
        constraints = list(map(_constraint, _listed(table.get("constraints", []))))
    return Goal(_objectives(table), constraints, **plain)
