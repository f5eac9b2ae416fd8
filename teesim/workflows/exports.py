"""Writes parts of a result as files: what the program left, its timeline and its samples."""

from pathlib import Path

from teesim.common.writing import (
    write_each,
    write_whole,
)
from teesim.jobs.result import Result
from teesim.measure.traces import samples_csv, timeline_json
from teesim.workflows.overwrites import check_apart, destinations, inputs_of


def write_files(result: Result, folder: str | Path) -> list[Path]:
    """Writes `result.files` below `folder`, each at its path in the enclave."""
    targets = destinations(result.settings, result.files, Path(folder))
    write_each(dict(zip(targets, result.files.values(), strict=True)))
    return targets


def _write_recording(result: Result, path: Path, text: str) -> None:
    check_apart({str(path): path}, inputs_of(result.settings))
    write_whole(path, text)


def write_timeline(result: Result, path: str | Path) -> None:
    """For Perfetto, with some of the counters if the run sampled them."""
    _write_recording(result, Path(path), timeline_json(result))


def write_samples(result: Result, path: str | Path) -> None:
    """The counters over time, as CSV."""
    _write_recording(result, Path(path), samples_csv(result))
