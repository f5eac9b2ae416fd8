"""A study: the experiments that one command ran, with all that their report needs."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from teesim.common.errors import InputError
from teesim.common.revision import FIRST_REVISION, REVISION
from teesim.experiments.experiment import Experiment
from teesim.store.database import DAMAGE, Store, check_types, store_if_any
from teesim.store.points import StoredPoint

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


Contents = tuple[Study, list[StoredPoint]]


def _parse_study(fields: dict[str, Any]) -> Study | None:
    with suppress(*DAMAGE):
        study = TypeAdapter(Study).validate_python({"revision": FIRST_REVISION} | fields)
        check_types(each.fixed for each in study.experiments)
        return study if study.experiments else None
    return None


def study_of(store: Store) -> Study | None:
    """The latest, unless there is none yet or it is damaged."""
    fields = store.study()
    return _parse_study(fields) if fields else None


def study_in(folder: Path) -> Study | None:
    with store_if_any(folder) as store:
        return study_of(store) if store else None


def contents_of(store: Store) -> Contents:
    fields, points = store.contents()
    study = _parse_study(fields)
    if not study or {x.experiment for x in points} - {each.name for each in study.experiments}:
        raise store.damaged_study()
    return study, points
