"""A study's folder. It has the outputs of one study, and whatever else the user keeps there."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from teesim.analysis.reports import filenames
from teesim.build import debian
from teesim.common.writing import OutputFolder, check_folder
from teesim.experiments.study import Study, study_in, study_of
from teesim.store import FILE_NAME
from teesim.store.connection import has_locks
from teesim.store.database import Store
from teesim.store.files import FILES, take_files_away
from teesim.store.points import StoredPoint
from teesim.workflows.overwrites import PATH_SETTINGS, check_apart, destinations, inputs_of


class StudyFolder(OutputFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "study")

    def _listed(self) -> set[bytes]:
        if self.manifest.exists() or not (study := study_in(self.path)):
            return super()._listed()
        return self._lines_of(filenames.recognised(self.path, study))


def check_out(study: Study, folder: Path) -> None:
    """Refuses, with nothing touched, a folder in which the study would cost the user a file."""
    check_folder(folder, "--out")
    study_in(folder)
    StudyFolder(folder).check(filenames.expected(study))


def check_inputs(runs: Iterable[Mapping[str, Any]], folder: Path) -> None:
    """Refuses the settings of runs that read what the study will replace."""
    replaced = {str(path): path for path in (folder / FILE_NAME, *StudyFolder(folder).check([]))}
    named = ({key: each[key] for key in PATH_SETTINGS if key in each} for each in runs)
    for settings in {repr(each): each for each in named}.values():
        check_apart(replaced, filter(Path.is_file, inputs_of(settings)))
        if wanted := settings.get("outputs"):
            destinations(settings, wanted, folder / FILES / "KEY", "--out")


def locked(folder: Path) -> AbstractContextManager[object]:
    """So that, of two studies that end at once, the folder has all of one's outputs."""
    lock = folder.resolve() / ".teesim-lock"
    return FileLock(lock, is_singleton=True) if has_locks(folder) else nullcontext()


def _set_aside(store: Store, revision: int) -> None:
    """This teesim could not make that study again."""
    names = (f"revision-{revision}" + f"-{n}" * (n > 1) for n in itertools.count(1))
    aside = next(path for name in names if not os.path.lexists(path := store.folder / name))
    outputs = StudyFolder(store.folder).check([])
    StudyFolder(aside).write({path.name: path.read_bytes() for path in outputs})
    store.copy_to(aside)
    print(
        f"An older teesim made the study in {store.folder}, so its results are not reused. "
        f"It is kept in {aside}.",
        file=sys.stderr,
    )


def record(store: Store, study: Study, points: list[StoredPoint]) -> None:
    """Makes it the folder's study. The outputs of another go, even if this one never ends."""
    with locked(store.folder):
        if earlier := study_of(store):
            study = replace(study, pins=earlier.pins | study.pins)
        if not store.holds(study, points):
            if earlier and earlier.revision < study.revision:
                _set_aside(store, earlier.revision)
            StudyFolder(store.folder).write({})
            take_files_away(store, {point.key for point in points})
            store.record(study, points)


def default_folder(name: str) -> Path:
    return Path("results", name.lower().strip("/").replace("/", "-"))


@contextmanager
def in_folder(study: Study, folder: Path) -> Iterator[Study]:
    """Checks the folder, and builds with its store's pins. The study's grow as it does."""
    check_out(study, folder)
    earlier = study_in(folder)
    with debian.pinned(earlier.pins if earlier else {}) as pins:
        yield replace(study, pins=pins)
