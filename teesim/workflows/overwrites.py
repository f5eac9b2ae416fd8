"""Refuses an output that would be written over an input of the run, or over another output."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError
from teesim.common.writing import check_folder, descriptor_of, is_stream, real_path
from teesim.jobs.job import Job
from teesim.settings.declarations import SETTINGS
from teesim.settings.kinds import File, Files, NameOrFile, Pluggable, split_member
from teesim.settings.placements import Folder, split_placement
from teesim.settings.presets import load_platform
from teesim.settings.workloads import load_workload, members

_PATHS = [
    key
    for key, each in SETTINGS.items()
    if isinstance(each.kind, File | Files | Folder | NameOrFile | Pluggable)
]
PATH_SETTINGS = [*_PATHS, "workload", "files", "outputs"]


def _named_in(settings: Mapping[str, Any]) -> Iterator[str | None]:
    for value in map(settings.get, _PATHS):
        yield from value if isinstance(value, list) else [value]
    if platform := settings.get("platform"):
        yield from map(str, load_platform(platform).files)
    files = list(settings.get("files", []))
    for workload in map(load_workload, members(settings.get("workload"))):
        yield from (split_member(workload.name)[0], workload.root, workload.stdin)
        for command in workload.commands:
            yield from (None if command.packaged else command.program, *command.sources)
            files += command.files
    yield from (split_placement(each)[0] for each in files)


def inputs_of(settings: Mapping[str, Any]) -> set[Path]:
    """The files and folders that a run reads. The names of what is built in are not absolute."""
    return {Path(each) for each in _named_in(settings) if each and Path(each).is_absolute()}


def sources_of(job: Job) -> set[Path]:
    """What the user's programs and plug-ins were compiled from, with their headers."""
    programs = [each.executable for program in job.programs for each in program.with_client]
    built = [job.firmware, *programs, *job.libraries.values()]
    return {path for each in built for path in each.sources}


def _overlap(one: Path, other: Path) -> bool:
    """The same file by any link, or one inside the other."""
    one, other = real_path(one), real_path(other)
    same = one.exists() and other.exists() and one.samefile(other)
    return same or one.is_relative_to(other) or other.is_relative_to(one)


def check_apart(outputs: Mapping[str, Path], inputs: Iterable[Path]) -> None:
    """`outputs` are by what the user called them. A new file in an input folder harms nothing."""
    for each, (name, path) in itertools.product(sorted(inputs), outputs.items()):
        if path.exists() and not path.is_char_device() and _overlap(path, each):
            raise InputError(
                f"{name} would be written over {each}, an input of this run; give another path"
            )


def check_distinct(outputs: Mapping[str, Path], others: Mapping[str, Path]) -> None:
    """From each other, and from the `others`. Those on one open file, or a device, take turns."""
    pairs = itertools.combinations(outputs.items(), 2)
    for (name, path), (other_name, other) in (
        *pairs,
        *itertools.product(outputs.items(), others.items()),
    ):
        in_turn = path.is_char_device() or None not in (descriptor_of(path), descriptor_of(other))
        if _overlap(path, other) and not in_turn:
            raise InputError(f"{name} and {other_name} would be the same file; give each its own")


def destinations(
    settings: Mapping[str, Any], paths: Iterable[str], folder: Path, option: str = "--into"
) -> list[Path]:
    """Where the guest's `paths` go. None may leave `folder`, or touch an input of the run."""
    check_folder(folder, option)
    top, inputs, targets = real_path(folder), inputs_of(settings), []
    for path in paths:
        target = real_path(top / path.lstrip("/"))
        if not (target.is_relative_to(top) or is_stream(target)):
            raise InputError(f"{path} would be written outside {folder}; give another folder")
        for each in inputs:
            if _overlap(target, each):
                raise InputError(
                    f"{path} would be written over {each}, an input of this run; "
                    f"give another folder with {option}"
                )
        targets.append(target)
    return targets
