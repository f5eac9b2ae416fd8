"""Writing a user's files: each whole or untouched, and never over one that is not teesim's."""

import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from teesim.common.errors import HostError, InputError

MOST_LINKS_FOLLOWED = 40  # as in Linux


def descriptor_of(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(MOST_LINKS_FOLLOWED):
        if not path.is_symlink():
            break
        if path.parent.resolve() == Path("/proc/self/fd").resolve():
            return int(path.name)
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    """Writing to a stream replaces nothing."""
    return descriptor_of(path) is not None or path.is_fifo() or path.is_char_device()


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve() raises RuntimeError at a loop of links


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f".teesim-{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """A failure leaves the earlier file as it was. A symbolic link stays, and is followed."""
    content = content.encode() if isinstance(content, str) else content
    try:
        if (descriptor := descriptor_of(path)) is not None:
            sys.stdout.flush()
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif is_stream(path):
            path.write_bytes(content)
        else:
            _replace(real_path(path), content)
    except OSError as error:
        raise HostError(f"{path} was not written: {error.strerror}") from None


def write_each(files: Mapping[Path, bytes]) -> None:
    """One that fails does not stop the rest."""
    failures = []
    for target, content in files.items():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_whole(target, content)
        except HostError as error:
            failures.append(str(error))
        except OSError as error:
            failures.append(f"{target} was not written: {error.strerror}")
    if failures:
        more = [f"nor were {len(failures) - 10} more"] * bool(failures[10:])
        raise HostError("; ".join(failures[:10] + more))


def check_folder(folder: Path, option: str) -> None:
    """That it is one, or could be made."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise InputError(f"{nearest}: not a folder; give another with {option}")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: cannot be written; give another folder with {option}")


def check_file(path: Path) -> None:
    """That write_whole() could write it."""
    real = real_path(path)
    places = [real.parent, real] if os.path.lexists(real) else [real.parent]
    writable = real.parent.is_dir() and all(os.access(each, os.W_OK) for each in places)
    if path.is_dir() or not (writable or is_stream(path)):
        raise InputError(f"{path}: cannot be written; give a file in a folder that exists")


def make_folder(folder: Path) -> None:
    check_folder(folder, "--out")
    folder.mkdir(parents=True, exist_ok=True)


def _line(name: str, content: bytes) -> bytes:
    return os.fsencode(f"{hashlib.sha256(content).hexdigest()}  {name}")


class OutputFolder:
    """The files of one `kind` that teesim has written in a folder. A hidden manifest has their
    hashes, as sha256sum prints them, so that any other file is known to be the user's."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.manifest = path, path / f".teesim-{kind}"

    def _listed(self) -> set[bytes]:
        return set(self.manifest.read_bytes().splitlines()) if self.manifest.is_file() else set()

    def _list(self, lines: Iterable[bytes]) -> None:
        write_whole(self.manifest, b"".join(line + b"\n" for line in sorted(lines)))

    def _lines_of(self, names: Iterable[str]) -> set[bytes]:
        return {_line(name, (self.path / name).read_bytes()) for name in names}

    def check(self, names: Iterable[str]) -> list[Path]:
        """Refuses if writing `names` would cost the user a file. Gives those that it would
        replace or remove."""
        listed = self._listed()
        wanted = {*names, *(os.fsdecode(line.partition(b"  ")[2]) for line in listed)}
        paths = sorted(path for path in self.path.glob("*") if path.name in wanted)
        if foreign := [
            path.name
            for path in paths
            if not (path.is_file() and _line(path.name, path.read_bytes()) in listed)
        ]:
            raise InputError(
                f"{self.path} holds {', '.join(foreign)}, which would be replaced, and which "
                "teesim did not write or someone has edited; move it away, or choose another --out"
            )
        return paths

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        """They take the place of all that was written before."""
        earlier = self.check(files)
        make_folder(self.path)
        lines = {_line(name, content) for name, content in files.items()}
        self._list(self._listed() | lines)  # so that each file is ours, wherever this stops
        for path in earlier:
            if path.name not in files:
                path.unlink()
        for name, content in files.items():
            write_whole(self.path / name, content)
        self._list(lines)
        return [self.path / name for name in files]
