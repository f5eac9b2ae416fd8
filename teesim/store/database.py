"""results.sqlite: every result by its key, and the latest study with the points that name them.

To the store a study is only a dataclass to keep as JSON. experiments/study.py reads it back.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from teesim.common.errors import InputError
from teesim.common.writing import make_folder, write_whole
from teesim.jobs.result import Result
from teesim.settings.declarations import SETTINGS, show
from teesim.store import FILE_NAME
from teesim.store.connection import PATIENCE_SECONDS, exists, is_busy, open_database, why_busy
from teesim.store.points import StoredPoint, id_of

# While another program locks the store, each row waits here as NAME.json, and is read from here.
PENDING = "results.pending"
_STUDY = "study"  # the name of the study with its points; a result's is its key
_WRITERS_PATIENCE_SECONDS = 2
_ROWS_AT_ONCE = 1000
DAMAGE = (ValueError, TypeError, ArithmeticError, RecursionError)  # what reading a bad row raises


def check_types(tables: Iterable[Mapping[str, Any]]) -> None:
    """Raises one of DAMAGE if a stored setting has a value of the wrong type."""
    for key, value in {repr(pair): pair for each in tables for pair in each.items()}.values():
        if key in SETTINGS and value is not None:
            show(key, value)


def _parse_result(row: bytes) -> Result | None:
    with suppress(ValueError):
        result = Result.model_validate_json(row)
        if isinstance(result.provenance.get("versions"), dict) and "run" in result.phases:
            return result
    return None


def _parse_contents(rows: list[bytes]) -> tuple[dict[str, Any], list[StoredPoint]] | None:
    with suppress(*DAMAGE):
        study, *listed = map(json.loads, rows)
        points = TypeAdapter(list[StoredPoint]).validate_python(listed)
        check_types(table for point in points for table in (point.axes, point.settings))
        runnable = all(point.settings.keys() & {"workload", "firmware"} for point in points)
        if runnable and "experiments" in study:
            return dict(study), points
    return None


def _rows_of(study: object, points: Iterable[StoredPoint]) -> list[bytes]:
    return [json.dumps(each, default=vars).encode() for each in (study, *points)]


class Store:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE_NAME
        self._connection, self._pending = connection, folder / PENDING

    def _waiting(self, name: str | None) -> bytes | None:
        """To be asked before the database, into which it may move at any time."""
        with suppress(FileNotFoundError):
            return (self._pending / f"{name}.json").read_bytes()
        return None

    def _all_waiting(self) -> dict[str, bytes]:
        names = (path.stem for path in self._pending.glob("*.json"))
        return {name: row for name in names if (row := self._waiting(name))}

    def keys(self, prefix: str = "") -> set[str]:
        """Without those of damaged results, so that a study simulates them again."""
        sound = {
            name: bool(_parse_result(row))
            for name, row in self._all_waiting().items()
            if name != _STUDY and name.startswith(prefix)
        }
        query = "SELECT key, result FROM results WHERE key GLOB ?"
        for key, row in self._connection.execute(query, [f"{prefix}*"]):
            sound.setdefault(os.fsdecode(key), bool(_parse_result(row)))
        if damaged := [id_of(key) for key in sound if not sound[key]]:
            names = ", ".join(damaged[:5]) + " and more" * bool(damaged[5:])
            print(f"{self.path}: passing over damaged results: {names}", file=sys.stderr)
        return {key for key in sound if sound[key]}

    def result(self, key: str | None) -> Result | None:
        query, waiting = "SELECT result FROM results WHERE key = ?", self._waiting(key)
        row = (waiting,) if waiting else self._connection.execute(query, [key]).fetchone()
        if not (key and row):
            return None
        if not (result := _parse_result(row[0])):
            raise InputError(
                f"{self.path}: the result {id_of(key)} is damaged; run its study again, "
                "which simulates only that"
            )
        return result

    def _study_rows(self) -> list[bytes]:
        """In one query, so that all are of one study even while another is being recorded."""
        if waiting := self._waiting(_STUDY):
            return waiting.splitlines()
        query = "SELECT -1, study FROM study UNION ALL SELECT * FROM points ORDER BY 1"
        return [row for _, row in self._connection.execute(query)]

    def study(self) -> dict[str, Any] | None:
        """The fields of the latest, unless there is none yet or it is damaged."""
        contents = _parse_contents(self._study_rows()[:1])
        return contents[0] if contents else None

    def holds(self, study: object, points: Iterable[StoredPoint]) -> bool:
        return self._study_rows() == _rows_of(study, points)

    def damaged_study(self) -> InputError:
        return InputError(
            f"{self.path}: the record of its study is missing or damaged; run the study "
            "again, which reuses the stored results"
        )

    def contents(self) -> tuple[dict[str, Any], list[StoredPoint]]:
        if not (contents := _parse_contents(self._study_rows())):
            raise self.damaged_study()
        return contents

    def points(self) -> list[StoredPoint]:
        return self.contents()[1]

    def copy_to(self, folder: Path) -> None:
        with closing(sqlite3.connect(folder / FILE_NAME)) as copy:
            self._connection.backup(copy)

    def _insert(self, name: str, row: bytes) -> None:
        run = self._connection.execute
        if name != _STUDY:
            run("INSERT OR REPLACE INTO results VALUES (?, CAST(? AS TEXT))", [name, row])
            return
        study, *points = row.splitlines()
        run("DELETE FROM study")
        run("INSERT INTO study VALUES (CAST(? AS TEXT))", [study])
        run("DELETE FROM points")
        for position, point in enumerate(points):
            run("INSERT INTO points VALUES (?, CAST(? AS TEXT))", [position, point])

    def _commit(self, rows: Mapping[str, bytes], seconds: int) -> None:
        """With all that has waited."""
        self._connection.execute(f"PRAGMA busy_timeout = {1000 * seconds}")
        try:
            with self._connection:
                self._connection.execute("BEGIN EXCLUSIVE")
                for name, row in ((waiting := self._all_waiting()) | dict(rows)).items():
                    self._insert(name, row)
        finally:
            self._connection.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE_SECONDS}")
        for name in waiting:
            (self._pending / f"{name}.json").unlink(missing_ok=True)
        with suppress(OSError):
            self._pending.rmdir()

    def _save(self, rows: Mapping[str, bytes]) -> None:
        try:
            self._commit(rows, 0 if self._pending.exists() else _WRITERS_PATIENCE_SECONDS)
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
            self._pending.mkdir(exist_ok=True)
            for name, row in rows.items():
                write_whole(self._pending / f"{name}.json", row)

    def settle(self) -> None:
        """Moves in what has waited, if the lock has gone."""
        if self._pending.exists():
            self._save({})

    @property
    def why_pending(self) -> str | None:
        if not any(self._pending.glob("*.json")):
            return None
        return (
            f"{why_busy(self.path)}. Nothing is lost: the newest results wait in "
            f"{self._pending}, where teesim reads them. The next study or report moves them in."
        )

    def add(self, key: str, result: Result) -> None:
        self.add_all([(key, result)])

    def add_all(self, results: Iterable[tuple[str, Result]]) -> None:
        rows = ((key, result.model_dump_json().encode()) for key, result in results)
        while some := dict(islice(rows, _ROWS_AT_ONCE)):
            self._save(some)

    def record(self, study: object, points: Iterable[StoredPoint]) -> None:
        self._save({_STUDY: b"\n".join(_rows_of(study, points))})


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
    if create:
        make_folder(folder)
    with open_database(folder / FILE_NAME, create) as connection:
        yield Store(connection, folder)


@contextmanager
def store_if_any(folder: Path) -> Iterator[Store | None]:
    if exists(folder / FILE_NAME):
        with open_store(folder) as store:
            yield store
    else:
        yield None
