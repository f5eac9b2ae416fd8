"""The Spike back end: runs the simulator's process on a job. See sim/common/folder.h."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.build import tools
from teesim.common.errors import HostError, InputError
from teesim.common.sources import firmware_constant
from teesim.jobs import boot
from teesim.jobs.images import DEVICE_TREE_ADDRESS, place_images
from teesim.jobs.job import Job
from teesim.jobs.machine_settings import machine_settings, settings_lines

WRONG_INPUT = 255  # the simulator's exit status
SECONDS_BETWEEN_LOOKS = 0.1

# Is given the simulator's process id while it runs, and ends the run by raising.
Watch = Callable[[int], None]


@dataclass(frozen=True)
class Simulation:
    report: dict[str, Any]
    console: bytes
    dumps: list[bytes]  # none if the guest exited
    host_seconds: float


def prepare(job: Job, folder: Path, dumps: Sequence[range] = (), saved: range = range(0)) -> None:
    """The RAM in `saved` is written to a file of that name at the end."""
    loads, initrd = place_images(job.ram, job.firmware, job.files)
    if job.programs or job.linux:
        blob, start = boot.boot_blob(job), firmware_constant("BLOB_BASE")
        initrd = range(start, start + len(blob))
        loads.append((start, blob))
    elif "stdin" in job.files:
        (folder / "input").write_bytes(job.files["stdin"][0].content)
    if job.auditor:
        loads.append((firmware_constant("HOST_BASE"), job.auditor.elf.flat_image()))
    loads.insert(0, (DEVICE_TREE_ADDRESS, boot.device_tree(job, initrd)))

    for machine in job.files.get("saved", []):
        (folder / "restored").symlink_to(machine.path)
    values = machine_settings(job) | {"saved.address": saved.start, "saved.size": len(saved)}
    for index, (address, content) in enumerate(loads):
        (folder / f"load.{index}").write_bytes(content)
        values.setdefault("boot.loads", []).append(address)
    for index, library in enumerate(job.files.get("extlib", [])):
        (folder / f"{index}-{library.path.name}").write_bytes(library.content)
        values.setdefault("extlib", []).append(f"./{index}-{library.path.name}")
    for key, library in job.libraries.items():
        (folder / library.digest).write_bytes(library.content)
        values[f"library.{key}"] = f"./{library.digest}"
    values["dump.addresses"] = [span.start for span in dumps]
    values["dump.sizes"] = [len(span) for span in dumps]
    (folder / "settings").write_text(settings_lines(values), encoding="utf-8")


def start(job: Job, folder: Path) -> subprocess.Popen[bytes]:
    search = [str(tools.spike_folder() / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    return subprocess.Popen(
        [job.simulator.path],
        cwd=folder,
        env={
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search)),
            "ASAN_OPTIONS": "detect_leaks=0",  # the machine lives until the process ends
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _finish(job: Job, process: subprocess.Popen[bytes], watch: Watch | None) -> bytes:
    while True:
        try:
            console, complaint = process.communicate(timeout=SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired:
            if watch:
                watch(process.pid)
            continue
        if process.returncode:
            why = complaint.decode(errors="replace").strip()
            key, _, what = why.rpartition("\n")[2].partition(" ")
            if process.returncode == WRONG_INPUT and key in job.libraries:
                raise InputError(f"{key}={job.point.settings[key]} {what}")
            if process.returncode == WRONG_INPUT:
                raise InputError(f"{why}; check extlib and extension")
            raise HostError(f"the simulator failed: {why or f'signal {-process.returncode}'}")
        return console


def collect(
    job: Job,
    folder: Path,
    process: subprocess.Popen[bytes],
    watch: Watch | None,
    began: float,
) -> Simulation:
    """Waits for either back end's process, which started at `began`."""
    try:
        console = _finish(job, process, watch)
    finally:
        process.kill()
    return Simulation(
        report=json.loads((folder / "report.json").read_text()),
        console=console,
        dumps=[path.read_bytes() for path in sorted(folder.glob("dump.*"))],
        host_seconds=time.perf_counter() - began,
    )


def simulate(job: Job, dumps: Sequence[range] = (), watch: Watch | None = None) -> Simulation:
    """`dumps` are ranges of RAM to bring back if the guest does not exit."""
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        folder = Path(scratch)
        prepare(job, folder, dumps)
        began = time.perf_counter()
        with start(job, folder) as process:
            return collect(job, folder, process, watch, began)
