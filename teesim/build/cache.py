"""The cache of built files. An entry appears whole or not at all, and is built again if damaged."""

import functools
import glob
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from teesim.common.elf import Elf
from teesim.common.sources import ROOT
from teesim.common.writing import write_whole

_parsed = functools.lru_cache(maxsize=32)(Elf)  # each run reads the same dozen images


def cache_folder() -> Path:
    named = os.environ.get("TEESIM_CACHE") or platformdirs.user_cache_dir("teesim")
    return Path(os.path.realpath(named))


@dataclass(frozen=True, eq=False)
class Artefact:
    """A file as it was when it was read, whatever happens to it later."""

    path: Path
    content: bytes
    sources: tuple[Path, ...] = ()  # with their headers, if it was compiled from a user's

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @functools.cached_property
    def elf(self) -> Elf:
        return _parsed(self.content)

    def __getstate__(self) -> dict[str, object]:
        """The same file always pickles to the same bytes, whatever has been worked out from it."""
        return {"path": self.path, "content": self.content, "digest": self.digest}


def sources(*patterns: str) -> list[str]:
    """The shipped files that match, relative to the top of the sources."""
    # Path.glob takes several times as long, and each run comes here some thirty times.
    found = (glob.glob(each, root_dir=ROOT, recursive=True) for each in patterns)  # noqa: PTH207
    return sorted({path for paths in found for path in paths})


def checksum_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _checksum(file: Artefact) -> bytes:
    return f"{file.digest} {'program' if os.access(file.path, os.X_OK) else 'data'}\n".encode()


def write_checksum(path: Path) -> Artefact:
    write_whole(checksum_of(path), _checksum(file := Artefact(path, path.read_bytes())))
    return file


def intact(path: Path) -> Artefact | None:
    """The file, if it is as it was when its checksum was written."""
    try:
        expected, file = checksum_of(path).read_bytes(), Artefact(path, path.read_bytes())
    except FileNotFoundError:
        return None
    return file if _checksum(file) == expected else None


def entry_path(name: str, *key: object) -> Path:
    """Where the cache keeps what `key` describes. The `name` is only for whoever looks in."""
    label = re.sub(r"[^\w.]", "-", name, flags=re.ASCII)[:80]
    return cache_folder() / f"{label}-{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}"


def digest_of(file: str | Path) -> bytes:
    # A run hashes hundreds of small files, and pathlib would double the time.
    with open(os.path.join(ROOT, file), "rb", buffering=0) as opened:  # noqa: PTH118, PTH123
        return hashlib.sha256(opened.readall()).digest()


def digests(files: Iterable[str | Path]) -> list[bytes]:
    return list(map(digest_of, files))


def locked(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # slow to load, and a run with nothing to build takes no lock

    return FileLock(f"{path}.lock")


@contextmanager
def sole_builder(path: Path) -> Iterator[Path]:
    """Waits until no other process builds `path`. Gives a file to make, for publish()."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield Path(scratch) / "target"


def publish(target: Path, path: Path) -> Artefact:
    return write_checksum(target.rename(path))


def announce(name: str) -> None:
    print(f"Building {name}", file=sys.stderr, flush=True)


def built(
    name: str,
    files: Iterable[str | Path],
    recipe: object,
    make: Callable[[Path], object],
    suffix: str = "",
    quiet: bool = False,
    always: bool = False,
) -> Artefact:
    """Calls make(target) unless these `files` have been built by this `recipe` before.
    `always` is for a build that reads files which are not known."""
    path = Path(f"{entry_path(name, recipe, digests(files))}{suffix}")
    if not always and (found := intact(path)):
        return found
    with sole_builder(path) as target:
        if not always and (found := intact(path)):
            return found
        if not quiet:
            announce(name)
        make(target)
        return publish(target, path)


def cached_text(name: str, text: str, suffix: str = "") -> Path:
    """A file with this text, for a tool to read."""
    return built(name, [], text, lambda path: path.write_text(text, "utf-8"), suffix, True).path
