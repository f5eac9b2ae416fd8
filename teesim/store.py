"""results.sqlite: every result by its key, and the latest study with the points that name them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from teesim.errors import HostError, InputError
from teesim.experiment import Experiment
from teesim.result import Result
from teesim.study import Study

FORMAT_VERSION = 2
FILE_NAME = "results.sqlite"

# It also brings format 1 up to date, which lacks only the last table.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS points (position INTEGER PRIMARY KEY, point TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS study (study TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def id_of(key: str) -> str:
    """With a letter first, or a spreadsheet would take some for numbers."""
    return f"p{key[:12]}"


@dataclass(frozen=True)
class StoredPoint:
    experiment: str
    axes: dict[str, Any]
    key: str
    baseline_key: str | None
    metric: str | None
    failure: str | None = None  # of a computer, which is why a result is missing
    # Format 1 has none of these.
    settings: dict[str, Any] | None = None  # all that were given, as `teesim run` would take them
    baseline: dict[str, Any] | None = None
    number: int = 0  # in the whole study, of which a shard has some


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def keys(self) -> set[str]:
        return {key for (key,) in self._connection.execute("SELECT key FROM results")}

    def result(self, key: str | None) -> Result | None:
        row = self._connection.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        return Result.model_validate_json(row[0]) if row else None

    def add(self, key: str, result: Result) -> None:
        self.add_all([(key, result)])

    def add_all(self, results: Iterable[tuple[str, Result]]) -> None:
        rows = ((key, result.model_dump_json()) for key, result in results)
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    def points(self) -> list[StoredPoint]:
        rows = self._connection.execute("SELECT point FROM points ORDER BY position")
        return [StoredPoint(**json.loads(point)) for (point,) in rows]

    def contents(self) -> tuple[Study, list[StoredPoint]]:
        """Both of one study, even while another is being recorded."""
        with self._connection:
            self._connection.execute("BEGIN")
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            row = version > 1 and self._connection.execute("SELECT study FROM study").fetchone()
            points = self.points()
        if row:
            return TypeAdapter(Study).validate_python(json.loads(row[0])), points
        metrics = {point.experiment: point.metric for point in points}
        return Study([Experiment(name, metric=each) for name, each in metrics.items()]), points

    def record(self, study: Study, points: Iterable[StoredPoint]) -> None:
        rows = enumerate(json.dumps(vars(point)) for point in points)
        with self._connection:
            self._connection.execute("DELETE FROM points")
            self._connection.executemany("INSERT INTO points VALUES (?, ?)", rows)
            self._connection.execute("DELETE FROM study")
            self._connection.execute(
                "INSERT INTO study VALUES (?)", [json.dumps(study, default=vars)]
            )


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
    """Only a store that is opened to `create` is written to."""
    path = folder / FILE_NAME
    if create:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}; choose another --out") from None
    elif not path.is_file():
        raise InputError(f"there is no {path}; give the folder that a sweep wrote")
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, from a newer teesim; upgrade")
            if version == 0 or (create and version < FORMAT_VERSION):
                connection.executescript(_SCHEMA)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise HostError(f"{path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}; move it away, or choose another --out") from None
