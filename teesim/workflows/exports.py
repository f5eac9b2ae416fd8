"""Writes parts of a result as files: what the program left, its timeline and its samples."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.common.device_tree import MAGIC
from teesim.common.errors import HostError, InputError
from teesim.common.reading import read_file
from teesim.common.writing import (
    check_file,
    is_stream,
    real_path,
    write_each,
    write_whole,
)
from teesim.jobs.images import DEVICE_TREE_ADDRESS
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.jobs.simulation import boot_loads
from teesim.measure.collectors.samples import samples_csv
from teesim.measure.collectors.timeline import timeline_json
from teesim.store import FILE_NAME
from teesim.workflows.overwrites import (
    check_apart,
    check_distinct,
    destinations,
    inputs_of,
    sources_of,
)

DEFAULT_INTERVAL = "10us"
STREAMS = {"standard output": Path("/dev/stdout"), "standard error": Path("/dev/stderr")}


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


def _give_back(result: Result, folder: Path) -> None:
    if written := write_files(result, folder):
        what = written[0] if len(written) == 1 else f"{len(written)} files in {folder}"
        print(f"Wrote {what}", file=sys.stderr)
    if result.counters.get("output.lost_bytes"):
        raise HostError(
            "the run's output passed its limit, so files may be missing; "
            "ask for fewer, or have the program print less"
        )
    for wanted in result.settings["outputs"]:
        if not any(Path(path).is_relative_to(wanted) for path in result.files):
            print(f"The program left no file at {wanted}", file=sys.stderr)


@dataclass(frozen=True)
class Exports:
    """What a command is to record of one run, and where that goes."""

    profile: bool = False
    timeline: Path | None = None
    samples: Path | None = None
    into: Path | None = None  # for the files that the program leaves
    tree: Path | None = None  # for the device tree
    trace: Path | None = None
    gdb: int | None = None  # its port

    @property
    def settings(self) -> dict[str, Any]:
        wanted = {
            "trace.profile": self.profile,
            "trace.timeline": bool(self.timeline),
            "trace.interval": (self.timeline or self.samples) and DEFAULT_INTERVAL,
        }
        return {key: value for key, value in wanted.items() if value}

    def check(self, job: Job) -> None:
        """Before the run, so that a refusal wastes none."""
        settings = job.point.settings
        recordings = {"timeline": self.timeline, "samples": self.samples}
        recordings |= {"dump-dtb": self.tree, "trace": self.trace}
        outputs = {f"--{option} {path}": path for option, path in recordings.items() if path}
        for path in outputs.values():
            check_file(path)
            if real_path(path).name == FILE_NAME:
                raise InputError(f"{path} is the name of a study's store; give another")
        paths = settings["outputs"] if self.into else []
        targets = destinations(settings, paths, self.into) if self.into and paths else []
        others = {f"--get {path}": target for path, target in zip(paths, targets, strict=True)}
        check_apart(outputs | others, inputs_of(settings) | sources_of(job))
        # A shell may have sent the result to a file.
        check_distinct(outputs | STREAMS, others)

    def write_tree(self, job: Job) -> None:
        """Before the run, since it helps most with firmware that hangs."""
        if not self.tree:
            return
        earlier = read_file(self.tree) if self.tree.is_file() and not is_stream(self.tree) else b""
        if earlier and not earlier.startswith(MAGIC):
            raise InputError(
                f"--dump-dtb {self.tree} would replace a file that is not a flattened device tree; "
                "give another path"
            )
        write_whole(self.tree, dict(boot_loads(job))[DEVICE_TREE_ADDRESS])

    def write(self, result: Result) -> list[str]:
        """Gives the failures. A file that cannot be written does not cost the others."""
        failures = []
        for write, path in (
            (_give_back, self.into if result.settings["outputs"] else None),
            (write_timeline, self.timeline),
            (write_samples, self.samples),
        ):
            try:
                if path:
                    write(result, path)
            except (HostError, InputError) as error:
                failures.append(str(error))
        return failures
