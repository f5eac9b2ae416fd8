"""The cache of built files. An entry appears whole or not at all, and is never changed."""

import functools
import glob
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from teesim.elf import Elf
from teesim.sources import ROOT

_parsed = functools.lru_cache(maxsize=32)(Elf)  # each run reads the same dozen images


def cache_folder() -> Path:
    return Path(os.environ.get("TEESIM_CACHE") or platformdirs.user_cache_path("teesim")).resolve()


@dataclass(frozen=True, eq=False)
class Artefact:
    """A file as it was when it was read, whatever happens to it later."""

    path: Path
    content: bytes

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


def built(
    name: str,
    files: Iterable[str],
    recipe: object,
    make: Callable[[Path], object],
    suffix: str = "",
    quiet: bool = False,
) -> Artefact:
    """Calls make(target) unless these `files` have been built by this `recipe` before."""
    key = hashlib.sha256(repr(recipe).encode())
    for file in files:
        key.update(hashlib.sha256((ROOT / file).read_bytes()).digest())
    label = re.sub(r"[^\w.]", "-", name, flags=re.ASCII)[:80]
    path = cache_folder() / f"{label}-{key.hexdigest()[:20]}{suffix}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            if not path.exists():
                if not quiet:
                    print(f"Building {name}", file=sys.stderr, flush=True)
                make(Path(scratch) / "target")
                (Path(scratch) / "target").rename(path)
    return Artefact(path, path.read_bytes())
