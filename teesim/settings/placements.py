"""The kinds of setting that put this computer's files into an enclave."""

import os
import posixpath
from pathlib import Path

from teesim.common.errors import InputError
from teesim.common.reading import locate
from teesim.settings.kinds import File, Files
from teesim.settings.paths import listed_paths

LONGEST_NAME, LONGEST_PATH = 255, 4095  # in bytes, as in Linux


class Folder(File):
    noun, exists = "folder", staticmethod(Path.is_dir)


def split_placement(placement: str) -> tuple[str, str]:
    """The path on this computer, and the one in the enclave."""
    source, _, target = placement.rpartition("=/")
    return source, f"/{target}"


def _placement(text: str, folder: Path) -> tuple[Path, str]:
    name, target = split_placement(text) if "=/" in text else (text, "/")
    path = locate(name, folder)
    if not (name and (path.is_file() or path.is_dir())):
        hint = "; the path after = must start with /" if "=" in name else ""
        raise InputError(f"there is no plain file or folder {path}{hint}")
    if target.endswith("/"):
        target += Path(posixpath.abspath(path)).name  # not resolved: a link keeps its own name
    target = "/" + posixpath.normpath(target).lstrip("/")
    raw = os.fsencode(target)
    if b"\0" in raw or len(raw) > LONGEST_PATH or max(map(len, raw.split(b"/"))) > LONGEST_NAME:
        raise InputError(f"{target!r} is too long for a path, or has a NUL")
    return path.resolve(), target


class Placements(Files):
    """Files or folders, each with its path in the enclave."""

    def parse(self, given: object, folder: Path) -> list[str]:
        sources: dict[str, Path] = {}
        for text in filter(None, [] if given is None else listed_paths(given, folder)):
            source, target = _placement(str(text), folder)
            if sources.setdefault(target, source) != source:
                raise InputError(f"two files would be {target}; give one as FILE=/another/path")
        return [f"{source}={target}" for target, source in sources.items()]

    def describe(self) -> str:
        return "FILE or FILE=/PATH, or a list of them"
