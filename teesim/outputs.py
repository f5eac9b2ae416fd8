"""Writing the files that a run gives back."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from teesim.errors import InputError
from teesim.result import Result
from teesim.settings.kinds import split_member
from teesim.settings.placements import split_placement
from teesim.workloads import load_workload, members


def _inputs(settings: Mapping[str, Any]) -> Iterator[str | None]:
    yield from (settings.get(key) for key in ("root", "stdin", "platform"))
    files = list(settings.get("files", []))
    for workload in map(load_workload, members(settings["workload"])):
        yield from (split_member(workload.name)[0], workload.root, workload.stdin)
        for command in workload.commands:
            yield from (None if command.packaged else command.program, *command.sources)
            files += command.files
    yield from (split_placement(each)[0] for each in files)


def destinations(settings: Mapping[str, Any], paths: Iterable[str], folder: Path) -> list[Path]:
    """Where the guest's `paths` go. None may leave `folder`, or touch an input of the run."""
    top = folder.resolve()
    if not next(each for each in (top, *top.parents) if each.exists()).is_dir():
        raise InputError(f"{folder}: not a folder; give another with --into")
    inputs = {Path(each) for each in _inputs(settings) if each and Path(each).is_absolute()}
    targets = []
    for path in paths:
        target = (top / path.lstrip("/")).resolve()
        if not target.is_relative_to(top):
            raise InputError(f"{path} would be written outside {folder}; give another folder")
        for each in inputs:
            if target.is_relative_to(each) or each.is_relative_to(target):
                raise InputError(
                    f"{path} would be written over {each}, an input of this run; "
                    "give another folder with --into"
                )
        targets.append(target)
    return targets


def write_files(result: Result, folder: str | Path) -> list[Path]:
    """Writes `result.files` below `folder`, each at its path in the enclave."""
    targets = destinations(result.settings, result.files, Path(folder))
    for target, content in zip(targets, result.files.values(), strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # it may be a hard link to an input
        target.write_bytes(content)
    return targets
