"""Entries of the cache whose inputs are known only once a compiler has listed them.

An entry is named after the contents of all that was read to make it. Beside it, a manifest has the
lists of files that builds of the same recipe have read. Looking up is hashing each list's files as
they are now, so no time stamp decides anything, and a stale or damaged manifest only finds nothing.
"""

import functools
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from teesim.build import cache
from teesim.build.cache import Artefact
from teesim.common.sources import ROOT
from teesim.common.writing import write_whole

MOST_LISTS = 16  # in a manifest: one for each checkout or branch whose includes differ


@dataclass(frozen=True)
class Tracked:
    artefact: Artefact
    headers: list[str]  # absolute, or from the top of the sources


def read_depfile(path: Path) -> list[str]:
    """The prerequisites in the one rule for make that a compiler's -MMD writes."""
    rule = os.fsdecode(path.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    words = re.findall(r"(?:\\ |[^ \n])+", rule)
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]


def _paths_by_name(top: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for folder, _, names in os.walk(ROOT / top):
        for name in names:
            found.setdefault(name, []).append(f"{folder.removeprefix(str(ROOT))}/{name}")
    return found


class _Look:
    """At the sources. It reads each file and folder once, and so does not see a later edit."""

    def __init__(self) -> None:
        self._digest = functools.cache(cache.digest_of)
        self._paths_by_name = functools.cache(_paths_by_name)

    def digests(self, files: Sequence[str]) -> list[bytes]:
        return list(map(self._digest, files))

    def namesakes(self, headers: Sequence[str], files: Sequence[str]) -> list[str]:
        """A new file can change a build without being listed, by hiding a header of its name."""
        names = {header.rpartition("/")[2] for header in headers}
        tops = {each.partition("/")[0] for each in (*headers, *files)} - {"", ".."}
        trees = map(self._paths_by_name, tops)
        return sorted(path for tree in trees for name in names for path in tree.get(name, ()))


_shared_look: ContextVar[_Look | None] = ContextVar("look", default=None)


@contextmanager
def one_look() -> Iterator[None]:
    """Look-ups within this read each source once, since images share most of their headers.
    What has to be built is named from a look of its own."""
    token = _shared_look.set(_Look())
    try:
        yield
    finally:
        _shared_look.reset(token)


def _edited_since(start: int, files: Iterable[str]) -> bool:
    return any(start <= (ROOT / file).stat().st_ctime_ns <= time.time_ns() for file in files)


class _Manifest:
    def __init__(
        self, name: str, recipe: object, files: Sequence[str], suffix: str, look: _Look
    ) -> None:
        self.name, self.files, self.suffix = name, files, suffix
        self.key = cache.entry_path(name, recipe, files, look.digests(files)).name
        self.path = cache.cache_folder() / "manifests" / self.key

    def _lists(self) -> list[list[str]]:
        with suppress(FileNotFoundError):
            lines = os.fsdecode(self.path.read_bytes()).split("\n")
            return [line.split("\0")[1:] for line in lines]
        return []

    def entry_for(self, headers: Sequence[str], look: _Look) -> Path:
        key = (self.key, headers, look.digests(headers), look.namesakes(headers, self.files))
        return Path(f"{cache.entry_path(self.name, *key)}{self.suffix}")

    def find(self, look: _Look) -> Tracked | None:
        for headers in self._lists():
            with suppress(OSError):  # one of them is gone
                if found := cache.intact(self.entry_for(headers, look)):
                    return Tracked(found, headers)
        return None

    def add(self, headers: list[str]) -> None:
        lists = [headers, *(each for each in self._lists() if each != headers)][:MOST_LISTS]
        lines = ("".join(f"\0{header}" for header in each) for each in lists)
        write_whole(self.path, os.fsencode("\n".join(lines)))


def tracked(
    name: str,
    files: Sequence[str],
    recipe: object,
    make: Callable[[Path], Iterable[str]],
    suffix: str = "",
    quiet: bool = False,
) -> Tracked:
    """As cache.built(), for a make(target) that returns what it has read besides the `files`."""
    look = _shared_look.get() or _Look()
    if found := _Manifest(name, recipe, files, suffix, look).find(look):
        return found
    while True:
        start = time.time_ns()
        manifest = _Manifest(name, recipe, files, suffix, _Look())
        with cache.sole_builder(manifest.path) as target:
            if found := manifest.find(_Look()):
                return found
            if not quiet:
                cache.announce(name)
            headers = sorted({os.path.normpath(each) for each in make(target)} - set(files))
            path = manifest.entry_for(headers, _Look())
            # Otherwise what was compiled from the old text would be kept under the new one's name.
            if not _edited_since(start, [*files, *headers]):
                manifest.add(headers)
                return Tracked(cache.publish(target, path), headers)
