"""Published claims, and the fixed rule that judges a simulated value against one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.sources import read_toml

COLUMNS = ["id", "kind", "published", "simulated", "verdict", "cause"]


@dataclass(frozen=True)
class Claim:
    id: str
    kind: str  # at-most, at-least or order
    published: str
    value: Any  # a bound, or the names from least to most

    def holds(self, simulated: Any, lower_bound: bool = False) -> bool:
        """A run that was cut off at a limit can prove only that something is large."""
        if self.kind == "order":
            ranking = [simulated[name] for name in self.value]
            return not lower_bound and ranking == sorted(set(ranking))
        if self.kind == "at-least":
            return bool(simulated >= self.value)
        return not lower_bound and bool(simulated <= self.value)

    def row(self, simulated: str, agrees: bool, cause: str = "") -> dict[str, str]:
        verdict = "agrees" if agrees else "differs"
        cells = [self.id, self.kind, self.published, simulated, verdict]
        return dict(zip(COLUMNS, [*cells, cause or ("" if agrees else "unexplained")], strict=True))


def published(paper: str) -> dict[str, Claim]:
    table = read_toml(Path(__file__).with_name("papers") / f"{paper}.toml")
    return {name: Claim(name, **fields) for name, fields in table.items()}
