"""Archives as folders in the cache. One appears whole or not at all, and again if it is damaged."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from teesim.build.cache import locked


def _fingerprint(root: Path, of_file: Callable[[Path, os.stat_result], object]) -> bytes:
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(root):
        folders.sort()
        for name in sorted(folders + files):
            status = (path := Path(parent, name)).lstat()
            if stat.S_ISREG(status.st_mode):
                what: object = (status.st_mode & stat.S_IXUSR, of_file(path, status))
            else:
                what = stat.S_ISLNK(status.st_mode) and str(path.readlink())
            digest.update(ascii((parent.removeprefix(str(root)), name, what)).encode())
    return digest.hexdigest().encode()


def _by_time(root: Path) -> bytes:
    return _fingerprint(root, lambda _, status: (status.st_size, status.st_mtime_ns))


def _by_content(root: Path) -> bytes:
    return _fingerprint(root, lambda path, _: hashlib.sha256(path.read_bytes()).digest())


def _is_intact(folder: Path) -> bool:
    """Contents are read only if times differ, as they may in a copy of the cache."""
    if not (folder / "fingerprints").is_file():
        return False
    known = (folder / "fingerprints").read_bytes().split()
    return _by_time(folder / "root") in known or _by_content(folder / "root") in known


def unpacked(folder: Path, make: Callable[[Path, Path], None]) -> Path:
    """Calls make(scratch, root) unless `folder` holds that root already, and gives the root."""
    if _is_intact(folder):
        return folder / "root"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not _is_intact(folder):
            (root := Path(scratch, "new/root")).mkdir(parents=True)
            make(Path(scratch), root)
            (root.parent / "fingerprints").write_bytes(_by_time(root) + b"\n" + _by_content(root))
            if folder.exists():
                folder.rename(Path(scratch, "damaged"))
            root.parent.rename(folder)
    return folder / "root"
