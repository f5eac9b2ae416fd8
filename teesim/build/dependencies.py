"""Entries of the cache whose inputs are known only once a compiler has listed them.

An entry is named after the contents of all that was read to make it. Beside it, a manifest has the
lists of files that builds of the same recipe have read. Looking up is hashing each list's files as
they are now, so no time stamp decides anything, and a stale or damaged manifest only finds nothing.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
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


def _namesakes(headers: Sequence[str], files: Sequence[str]) -> list[str]:
    """A new file can change a build without being listed, by hiding a header of the same name."""
    names = {header.rpartition("/")[2] for header in headers}
    tops = {each.partition("/")[0] for each in (*headers, *files)} - {"", ".."}
    return sorted(
        f"{folder.removeprefix(str(ROOT))}/{name}"
        for top in tops
        for folder, _, inside in os.walk(ROOT / top)
        for name in names.intersection(inside)
    )


def _edited_since(start: int, files: Iterable[str]) -> bool:
    return any(start <= (ROOT / file).stat().st_ctime_ns <= time.time_ns() for file in files)


class _Manifest:
    def __init__(self, name: str, recipe: object, files: Sequence[str], suffix: str) -> None:
        self.name, self.files, self.suffix = name, files, suffix
        self.key = cache.entry_path(name, recipe, files, cache.digests(files)).name
        self.path = cache.cache_folder() / "manifests" / self.key

    def _lists(self) -> list[list[str]]:
        with suppress(FileNotFoundError):
            lines = os.fsdecode(self.path.read_bytes()).split("\n")
            return [line.split("\0")[1:] for line in lines]
        return []

    def entry_for(self, headers: Sequence[str]) -> Path:
        key = (self.key, headers, cache.digests(headers), _namesakes(headers, self.files))
        return Path(f"{cache.entry_path(self.name, *key)}{self.suffix}")

    def find(self) -> Tracked | None:
        for headers in self._lists():
            with suppress(OSError):  # one of them is gone
                if found := cache.intact(self.entry_for(headers)):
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
    while True:
        start = time.time_ns()
        manifest = _Manifest(name, recipe, files, suffix)
        if found := manifest.find():
            return found
        with cache.sole_builder(manifest.path) as target:
            if found := manifest.find():
                return found
            if not quiet:
                cache.announce(name)
            headers = sorted({os.path.normpath(each) for each in make(target)} - set(files))
            path = manifest.entry_for(headers)
            # Otherwise what was compiled from the old text would be kept under the new one's name.
            if not _edited_since(start, [*files, *headers]):
                manifest.add(headers)
                return Tracked(cache.publish(target, path), headers)
