"""The settings that each language reads, as the fields of a struct."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from teesim.settings import derived
from teesim.settings.declarations import SETTINGS
from teesim.settings.kinds import Choice, Kind, Pluggable, Switch, Words
from teesim.settings.quantities import Count

Form = Literal["number", "switch", "choice", "text", "numbers", "texts"]


@dataclass(frozen=True)
class Field:
    key: str
    kind: Kind
    help: str

    @property
    def group(self) -> str:
        """Empty for a key without a dot."""
        return self.key.rpartition(".")[0]

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def choices(self) -> list[str]:
        is_closed = isinstance(self.kind, Choice) and not isinstance(self.kind, Pluggable)
        return self.kind.names() if isinstance(self.kind, Choice) and is_closed else []

    @property
    def form(self) -> Form:
        if self.choices:
            return "number" if all(map(str.isdigit, self.choices)) else "choice"
        if isinstance(self.kind, Words):
            return "numbers" if isinstance(self.kind, derived.Numbers) else "texts"
        if isinstance(self.kind, Switch):
            return "switch"
        return "number" if isinstance(self.kind, Count) else "text"


def _fields(
    worked_out: Mapping[str, tuple[Kind, str]], also: Iterable[str], scopes: Collection[str]
) -> list[Field]:
    keys = [*also, *(key for key, each in SETTINGS.items() if each.scope in scopes)]
    return [
        *(Field(key, kind, text) for key, (kind, text) in worked_out.items()),
        *(Field(key, SETTINGS[key].kind, SETTINGS[key].help) for key in keys),
    ]


def machine_fields() -> list[Field]:
    return _fields(derived.FOR_MACHINE, derived.ALSO_FOR_MACHINE, ("hardware", "simulator"))


def firmware_fields() -> list[Field]:
    """A plug-in is chosen by linking it, so firmware has no use for its name."""
    fields = _fields(derived.FOR_FIRMWARE, derived.ALSO_FOR_FIRMWARE, ("firmware",))
    return [each for each in fields if not isinstance(each.kind, Pluggable)]


def by_group(fields: Iterable[Field]) -> dict[str, list[Field]]:
    """Those without a group come first."""
    groups: dict[str, list[Field]] = {"": []}
    for each in fields:
        groups.setdefault(each.group, []).append(each)
    return groups
