"""What a setting is, and how a file in configs/ declares one."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

from teesim.common.errors import blaming
from teesim.common.reading import read_toml
from teesim.common.sources import ROOT, catalogue
from teesim.settings.kinds import Choice, Kind, Line, Pluggable, Switch
from teesim.settings.quantities import Count, Size, Time

# Who reads a setting: the harness, the firmware or the simulator. A platform gives the hardware's.
Scope = Literal["input", "firmware", "simulator", "hardware"]


@dataclass(frozen=True)
class Setting:
    key: str
    kind: Kind
    default: Any
    help: str
    scope: Scope


def _quantity(kind: type[Count]) -> Callable[..., Kind]:
    def within(least: object, most: object, power_of_two: bool = False) -> Kind:
        low, high = (kind(0, inf).parse(each, ROOT) for each in (least, most))
        return kind(low, high, power_of_two)

    return within


# Each takes the other keys of a declaration.
_KINDS: dict[str, Callable[..., Kind]] = {
    "switch": Switch,
    "choice": lambda choices: Choice(*choices),
    "count": _quantity(Count),
    "size": _quantity(Size),
    "time": _quantity(Time),
    "line": Line,
    "plug-in": lambda folder: Pluggable(shipped=folder, suffixes=(".c",)),
}


def _setting(
    key: str, kind: str, default: object, help: str, scope: Scope = "firmware", **bounds: object
) -> Setting:
    values = _KINDS[Choice(*_KINDS).parse(kind, ROOT)](**bounds)
    return Setting(key, values, values.parse(default, ROOT), help, scope)


def declared_in(folder: str) -> dict[str, dict[str, Setting]]:
    """The tables [declares."KEY"] of each file in `folder`, by the file's name."""
    found = {}
    for name, path in catalogue(folder).items():
        tables = read_toml(path).get("declares", {})
        with blaming(path):
            found[name] = {key: _setting(key, **table) for key, table in tables.items()}
    return found
