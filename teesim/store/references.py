"""Finds a stored run by its id."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError
from teesim.jobs.result import Result
from teesim.store.database import open_store
from teesim.store.points import id_of, runs_of

_REFERENCE = re.compile(r"(?P<folder>.+):p?(?P<digits>[0-9a-f]{4,64})", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class StoredRun:
    key: str
    settings: dict[str, Any]
    result: Result | None  # none if a computer failed, or it has not run yet
    folder: Path


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text)) and not Path(text).exists()


def find_run(reference: str) -> StoredRun:
    """`reference` is DIR:ID. Any beginning of an id or a key will do, if only one has it."""
    if not (found := _REFERENCE.fullmatch(reference.strip())):
        raise InputError(f"{reference} names no point; write DIR:ID, with an id from results.csv")
    with open_store(Path(found["folder"])) as store:
        runs, digits = runs_of(store.points()), found["digits"].lower()
        keys = sorted(store.keys(digits) | {key for key in runs if key.startswith(digits)})
        if not keys:
            raise InputError(f"{reference}: no run has that id; results.csv lists them")
        if keys[1:]:
            raise InputError(f"{reference}: it fits {id_of(keys[0])} and {id_of(keys[1])}")
        result = store.result(keys[0])
    # An earlier study's run has only its resolved settings.
    settings = runs.get(keys[0]) or (result.settings if result else {})
    given = {key: value for key, value in settings.items() if value is not None}
    return StoredRun(keys[0], given, result, store.folder)
