"""Published claims, and the fixed rule that judges a simulated value against one."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from teesim.common.reading import read_toml

COLUMNS = ["id", "kind", "published", "simulated", "verdict", "cause"]
FACTOR, POINTS = 1.5, 0.02
ROUNDING = 1e-12  # so that a value on the edge of a tolerance is within it


@dataclass(frozen=True)
class Claim:
    id: str
    kind: str  # at-most, at-least, order, value or percent
    published: str
    value: Any  # a number, the two ends of a range, or the names from least to most
    note: str = ""  # for its row, whether or not it agrees
    simulable: bool = True

    def holds(self, simulated: Any, lower_bound: bool = False) -> bool:
        """A run that was cut off at a limit can prove only that something is large."""
        if self.kind == "order":
            ranking = [simulated[name] for name in self.value]
            return not lower_bound and ranking == sorted(set(ranking))
        if self.kind == "at-least":
            return bool(simulated >= self.value)
        if self.kind == "at-most":
            return not lower_bound and bool(simulated <= self.value)
        return not lower_bound and self._is_near(simulated)

    def _is_near(self, simulated: float) -> bool:
        low, high = self.value if isinstance(self.value, list) else (self.value, self.value)
        nearest = min(max(simulated, low), high)
        points = {"value": 0, "percent": POINTS}[self.kind]
        ends = (nearest / FACTOR, nearest * FACTOR, nearest - points, nearest + points)
        return bool(min(ends) - ROUNDING <= simulated <= max(ends) + ROUNDING)

    def lies_between(self, one: float, other: float) -> bool:
        single = self.kind in ("value", "percent") and not isinstance(self.value, list)
        return single and bool(min(one, other) < self.value < max(one, other))

    def row(self, simulated: str, agrees: bool, cause: str = "") -> dict[str, str]:
        verdict = "not-simulable" if not self.simulable else "agrees" if agrees else "differs"
        cause = cause or ("unexplained" if verdict == "differs" else "")
        cells = [self.id, self.kind, self.published, simulated, verdict]
        return dict(zip(COLUMNS, [*cells, sentences(cause, self.note)], strict=True))

    def judged(self, value: float, simulated: str, cause: str = "") -> dict[str, str]:
        """The row of one number. It also says on which `side` of the published one that lies."""
        agrees, low = (
            self.holds(value),
            self.value[0] if isinstance(self.value, list) else self.value,
        )
        row = self.row(simulated, agrees, "" if agrees else cause)
        return row | {"side": "below" if value < low else "above"}


def sentences(*texts: str) -> str:
    return ". ".join(filter(None, texts))


def read_claims(package: str, file: str) -> dict[str, Claim]:
    """By id, from a TOML file in a package's folder."""
    table = read_toml(Path(str(resources.files(package) / file)))
    return {name: Claim(name, **fields) for name, fields in table.items()}
