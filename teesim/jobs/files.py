"""The files that a program finds in its enclave."""

import hashlib
import json
import os
import posixpath
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from teesim.build.cache import Artefact
from teesim.common.errors import InputError
from teesim.common.reading import read_file
from teesim.common.writing import MOST_LINKS_FOLLOWED

MOST_ROOT_BYTES = 512 << 20
MOST_ENTRIES = 65536


@dataclass(frozen=True)
class Entry:
    """A file, a folder or a symbolic link. The folders above an entry need none of their own."""

    mode: int  # as in `stat`, with the type
    content: Artefact | None = None  # a file's bytes, or a link's target


Root = dict[str, Entry]  # by absolute path
FOLDER = Entry(stat.S_IFDIR | 0o755)


def program_entry(content: Artefact) -> Entry:
    return Entry(stat.S_IFREG | 0o755, content)


def link_entry(target: str) -> Entry:
    return Entry(stat.S_IFLNK | 0o777, Artefact(Path(target), os.fsencode(target)))


def read_entry(path: Path) -> Entry | None:
    """As git does, it keeps only whether a file is executable, so that no umask reaches a key."""
    if path.is_symlink():
        return link_entry(os.readlink(path))  # noqa: PTH115 (Path would drop a final slash)
    if not path.is_file():
        return FOLDER if path.is_dir() else None
    permissions = 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644
    return Entry(stat.S_IFREG | permissions, Artefact(path, read_file(path)))


def check_limits(entries: int, size: int) -> None:
    if entries > MOST_ENTRIES or size > MOST_ROOT_BYTES:
        raise InputError(
            f"a run's files pass the limit of {MOST_ROOT_BYTES >> 20} MiB or {MOST_ENTRIES:,} "
            "entries; give only those that the program needs"
        )


def _below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        yield from (Path(parent, name) for name in folders + files)


def read_tree(top: Path) -> Root:
    """A file, or all that is in a folder, by its path from there: "" for `top` itself."""
    paths, size = [top], 0
    for path in _below(top) if top.is_dir() else ():
        paths.append(path)
        size += path.lstat().st_size
        check_limits(len(paths), size)
    tree = {}
    for path in sorted(paths):
        if entry := read_entry(path):
            tree["".join(f"/{part}" for part in path.relative_to(top).parts)] = entry
    if skipped := len(paths) - len(tree):
        print(f"{top}: left out {skipped} devices, sockets or pipes", file=sys.stderr)
    return tree


def follow(find: Callable[[str], Entry | None], path: str) -> str:
    """Where the guest's `path` leads. Links are read as the guest would, so none leaves it."""
    reached, ahead, links = "/", path.split("/"), 0
    while ahead:
        step = posixpath.normpath(posixpath.join(reached, ahead.pop(0)))
        entry = find(step)
        if entry and entry.content and stat.S_ISLNK(entry.mode):
            if (links := links + 1) > MOST_LINKS_FOLLOWED:
                raise InputError(f"{path}: its symbolic links form a loop")
            target = os.fsdecode(entry.content.content)
            reached, ahead = "/" if target.startswith("/") else reached, target.split("/") + ahead
        else:
            reached = step
    return reached


def file_at(find: Callable[[str], Entry | None], path: str) -> Entry | None:
    entry = find(follow(find, path))
    return entry if entry and stat.S_ISREG(entry.mode) else None


def place(root: Root, path: str, entry: Entry) -> None:
    """Adds an entry and the folders above it. A file or link replaces an earlier one."""
    parent, name = posixpath.split(path)
    if entry == FOLDER:
        path = follow(root.get, path)
    else:
        path = posixpath.join(follow(root.get, parent), name)
    if path == "/" and entry == FOLDER:
        return
    if path == "/" or (path in root and (root[path] == FOLDER) != (entry == FOLDER)):
        raise InputError(f"{path} would be both a file and a folder in the enclave; move one")
    if root.get(parent := posixpath.dirname(path)) != FOLDER:
        place(root, parent, FOLDER)
    root[path] = entry


def size_of(root: Mapping[str, Entry]) -> int:
    return sum(len(entry.content.content) for entry in root.values() if entry.content)


def digest_of(root: Mapping[str, Entry]) -> str:
    rows = sorted(
        (path, each.mode, each.content and each.content.digest) for path, each in root.items()
    )
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()
