"""results.sqlite: every result by its key, and the points of the latest study that name them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from teesim.errors import HostError, InputError
from teesim.result import Result

FORMAT_VERSION = 1
FILE_NAME = "results.sqlite"

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS points (position INTEGER PRIMARY KEY, point TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class StoredPoint:
    experiment: str
    axes: dict[str, Any]
    key: str
    baseline_key: str | None
    metric: str | None
    failure: str | None = None  # of this computer, which is why a result is missing


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def keys(self) -> set[str]:
        return {key for (key,) in self._connection.execute("SELECT key FROM results")}

    def result(self, key: str | None) -> Result | None:
        row = self._connection.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        return Result.model_validate_json(row[0]) if row else None

    def add(self, key: str, result: Result) -> None:
        with self._connection:
            self._connection.execute(
                "INSERT OR REPLACE INTO results VALUES (?, ?)", [key, result.model_dump_json()]
            )

    def points(self) -> list[StoredPoint]:
        rows = self._connection.execute("SELECT point FROM points ORDER BY position")
        return [StoredPoint(**json.loads(point)) for (point,) in rows]

    def replace_points(self, points: Iterable[StoredPoint]) -> None:
        rows = enumerate(json.dumps(asdict(point)) for point in points)
        with self._connection:
            self._connection.execute("DELETE FROM points")
            self._connection.executemany("INSERT INTO points VALUES (?, ?)", rows)


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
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
            if version == 0:
                connection.executescript(_SCHEMA)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise HostError(f"{path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}; move it away, or choose another --out") from None
