"""The SQLite file under a store: telling it from another program's, and its locks."""

import errno
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from teesim.common.errors import HostError, InputError

FORMAT_VERSION = 2
PATIENCE_SECONDS = 60

_COLUMNS = {"results": ["key", "result"], "points": ["position", "point"], "study": ["study"]}
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS points (position INTEGER PRIMARY KEY, point TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS study (study TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_MEND = "move it away, or choose another --out"


def has_locks(folder: Path) -> bool:
    """Lustre and NFS can be mounted without."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        for lock in (fcntl.lockf, fcntl.flock):
            with tempfile.TemporaryFile(dir=folder) as file:
                lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
    return True


def is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorname.startswith("SQLITE_BUSY")


def why_busy(path: Path) -> str:
    if (marker := Path(f"{path}.lock")).is_dir():
        return (
            f"{path} is locked by {marker}, since its file system has no locks of its own. "
            "Remove that folder if no other teesim is running"
        )
    return (
        f"{path} is locked by another program, such as a notebook with an open cursor or "
        "transaction. Close its connection"
    )


def _connect(path: Path, mode: str) -> closing[sqlite3.Connection]:
    locking = "" if has_locks(path.parent) else "&vfs=unix-dotfile"
    address = f"{path.absolute().as_uri()}?mode={mode}{locking}"
    connection = sqlite3.connect(address, PATIENCE_SECONDS, isolation_level=None, uri=True)
    connection.text_factory = bytes  # a damaged row may not be UTF-8
    return closing(connection)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise HostError(why_busy(path) if is_busy(error) else f"{path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}; {_MEND}") from None


def exists(path: Path) -> bool:
    """Refuses, and leaves as it is, a file that is not a store. An empty one is as none."""
    if not os.path.lexists(path):
        return False
    if not path.is_file():
        raise InputError(f"{path} is not a file; {_MEND}")
    # A writer would fold another program's log into its file. A reader could not undo what a
    # killed sweep left half done.
    mode = "ro" if Path(f"{path}-wal").exists() else "rw"
    with _explained(path), _connect(path, mode) as connection:
        connection.execute("BEGIN")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if not (version or connection.execute("SELECT 1 FROM sqlite_master").fetchall()):
            return False
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, from a newer teesim or another program; "
                f"upgrade, {_MEND}"
            )
        query = "SELECT name FROM pragma_table_info(?)"
        columns = {
            table: [os.fsdecode(name) for (name,) in connection.execute(query, [table])]
            for table in _COLUMNS
        }
    if (version, columns) != (FORMAT_VERSION, _COLUMNS):
        raise InputError(f"{path} is not a teesim store; {_MEND}")
    return True


@contextmanager
def open_database(path: Path, create: bool) -> Iterator[sqlite3.Connection]:
    if not ((found := exists(path)) or create):
        raise InputError(f"there is no {path}; give the folder that a sweep wrote")
    with _explained(path), _connect(path, "rwc") as connection:
        if not found:
            connection.executescript(_SCHEMA)
        yield connection
