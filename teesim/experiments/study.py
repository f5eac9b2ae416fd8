"""What a store's points are of: all that is needed to write their report again."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from teesim.common.errors import InputError
from teesim.common.revision import REVISION
from teesim.experiments.experiment import Experiment

MOST_SHARDS = 100_000
OUTDATED = (
    "An older teesim made these results, and results have been corrected since. "
    "Run the study again before comparing it with new ones."
)


@dataclass(frozen=True)
class Shards:
    """Those that are in a store, counted from 1, and how many the whole study has."""

    present: tuple[int, ...] = (1,)
    count: int = 1

    @property
    def missing(self) -> list[int]:
        return sorted(set(range(1, self.count + 1)) - set(self.present))


def parse_shard(text: str | None) -> Shards:
    if text is None:
        return Shards()
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(text))
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS):
        raise InputError(
            f"shard: {text!r} is not allowed; give I/N, with I from 1 to N, "
            f"and N at most {MOST_SHARDS:,}"
        )
    return Shards((int(found[1]),), int(found[2]))


@dataclass(frozen=True)
class Study:
    experiments: list[Experiment]
    verb: Literal["sweep", "reproduce", "explore"] = "sweep"
    overrides: dict[str, Any] = field(default_factory=dict)  # of a paper's set-up
    omissions: dict[str, str] = field(default_factory=dict)  # by figure: what is left out, and why
    shards: Shards = field(default_factory=Shards)
    fingerprint: str = ""  # of the keys in all of its shards
    notes: list[str] = field(default_factory=list)
    # The versions of Debian's packages, for this study and all before it in its store.
    pins: dict[str, dict[str, str]] = field(default_factory=dict)
    revision: int = REVISION  # of the teesim that made its results

    @property
    def stems(self) -> list[str]:
        """What the names of each experiment's outputs begin with."""
        labels = [re.sub(r"\W+", "-", Path(each.name).name)[:60] for each in self.experiments]
        return [f"{n}-{label}-" * (len(labels) > 1) for n, label in enumerate(labels, 1)]

    @property
    def caveats(self) -> list[str]:
        missing = ", ".join(map(str, self.shards.missing[:20]))
        more = " and more" if len(self.shards.missing) > 20 else ""
        part = f"This is a part of the study. Of its {self.shards.count} shards it lacks "
        notes = [OUTDATED] * (self.revision < REVISION) + self.notes
        return notes + [f"{part}{missing}{more}; `teesim merge` joins them."] * bool(missing)
