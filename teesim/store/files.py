"""The files that runs gave back, written out beside the store that holds them."""

import posixpath
from contextlib import suppress
from pathlib import Path

from teesim.common.writing import write_each
from teesim.store.database import Store
from teesim.store.points import StoredPoint

FILES = "files"  # has those that each run gave back, under its key


def _files_of(store: Store, key: str) -> dict[Path, bytes]:
    result, top = store.result(key), store.folder / FILES / key
    return {
        top / posixpath.normpath(f"/{path}").lstrip("/"): content
        for path, content in (result.files if result else {}).items()
    }


def give_files_back(store: Store, points: list[StoredPoint]) -> None:
    """A run always gives the same files, so one that is there already stays."""
    for key in {each.key for each in points if each.settings.get("outputs")}:
        files = _files_of(store, key)
        write_each({path: content for path, content in files.items() if not path.exists()})


def take_files_away(store: Store, kept: set[str]) -> None:
    """Those of other runs, which the store still has. One that has been edited stays."""
    others = {each.name for each in store.folder.glob(f"{FILES}/*")} - kept
    for key in others and others & store.keys():
        for path, content in _files_of(store, key).items():
            with suppress(OSError):
                if path.is_file() and path.read_bytes() == content:
                    path.unlink()
                    for parent in path.relative_to(store.folder).parents[:-1]:
                        (store.folder / parent).rmdir()
