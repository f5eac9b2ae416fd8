"""A study's folder. It has the outputs of one study, and whatever else the user keeps there."""

import itertools
import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from teesim.common.sources import catalogue
from teesim.common.writing import OutputFolder, check_folder, write_each
from teesim.experiments.study import Study
from teesim.store.connection import has_locks
from teesim.store.database import FILE_NAME, Store, study_in
from teesim.store.points import StoredPoint
from teesim.workflows.overwrites import PATH_SETTINGS, check_apart, destinations, inputs_of

FIGURE_FORMATS = ("pdf", "svg", "png")
FILES = "files"  # has those that each run gave back, under its key

# How each output is known in a folder that has no manifest: the first release wrote none, and a
# copy may lack it. A figure is known by its SVG, which Matplotlib dates unless it is told not to.
_SIGNATURES = {
    r"(results|means|front)\.csv": rb"experiment,[^\n]*status,reason,exit_code",
    r"importance\.csv": rb"setting,",
    r"claims\.csv": rb"id,kind,published,",
    r"scoreboard\.csv": rb"[^\n]*differs, unexplained",
    r"accuracy\.md": rb"\s*# Accuracy\s+`teesim ",
    r"crosscheck\.md": rb"\s*## Against gem5",
    r"report\.html": rb".*<footer>teesim ",
}
_FIGURE_SIGNATURE = rb"(?!.*<dc:date>).*Matplotlib"


def _figure(name: str) -> list[str]:
    return [f"{name.replace('/', '-')}.{form}" for form in FIGURE_FORMATS]


def _outputs_of(study: Study) -> Iterator[str]:
    """As far as they are known before it has run."""
    yield from ("results.csv", "report.html")
    if study.verb == "reproduce":
        papers = {each.name.partition("/")[0] for each in study.experiments}
        yield from (name for each in study.experiments for name in _figure(each.figure))
        yield from ["claims.csv"] + ["scoreboard.csv", *_figure("scoreboard")] * (len(papers) > 1)
        yield from ["accuracy.md"] * ("validation" in papers)
        yield from ["crosscheck.md"] * ("crosscheck" in papers)
        return
    for experiment, stem in zip(study.experiments, study.stems, strict=True):
        names = _figure("cycles") + _figure("figure") * (study.verb != "explore")
        names += ["means.csv"] * (len(experiment.values_of("seed")) > 1)
        if experiment.goal:
            names += ["front.csv", "importance.csv", *_figure("front"), *_figure("importance")]
        yield from (stem + name for name in names)


def _recognised(folder: Path) -> Iterator[str]:
    figures = ["figure", "cycles", "front", "importance", "scoreboard"]
    figures += [name.replace("/", "-") for name in catalogue("configs/experiments")]
    signatures = _SIGNATURES | {rf"({'|'.join(figures)})\.svg": _FIGURE_SIGNATURE}
    for path, (name, signature) in itertools.product(folder.iterdir(), signatures.items()):
        named = re.fullmatch(rf"(\d+-[\w-]*-)?{name}", path.name) and path.is_file()
        if named and re.match(signature, path.read_bytes(), re.DOTALL):
            names = _figure(path.stem) if path.suffix == ".svg" else [path.name]
            yield from (each for each in names if (folder / each).is_file())


class StudyFolder(OutputFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "study")

    def _listed(self) -> set[bytes]:
        if self.manifest.exists() or not study_in(self.path):
            return super()._listed()
        return self._lines_of(_recognised(self.path))


def check_out(study: Study, folder: Path) -> None:
    """Refuses, with nothing touched, a folder in which the study would cost the user a file."""
    check_folder(folder, "--out")
    study_in(folder)
    StudyFolder(folder).check(_outputs_of(study))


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


def _take_files_away(store: Store, kept: set[str]) -> None:
    """Those of other runs, which the store still has. One that has been edited stays."""
    others = {each.name for each in store.folder.glob(f"{FILES}/*")} - kept
    for key in others and others & store.keys():
        for path, content in _files_of(store, key).items():
            with suppress(OSError):
                if path.is_file() and path.read_bytes() == content:
                    path.unlink()
                    for parent in path.relative_to(store.folder).parents[:-1]:
                        (store.folder / parent).rmdir()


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
        if earlier := store.study():
            study = replace(study, pins=earlier.pins | study.pins)
        if is_new := not store.holds(study, points):
            if earlier and earlier.revision < study.revision:
                _set_aside(store, earlier.revision)
            StudyFolder(store.folder).write({})
            _take_files_away(store, {point.key for point in points})
        if is_new:
            store.record(study, points)
