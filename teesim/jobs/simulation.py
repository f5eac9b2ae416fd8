"""Runs a back end's process on a job, in the folder that sim/common/folder.h describes."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.common.errors import HostError, InputError
from teesim.common.layouts import BLOB_BASE, HOST_BASE
from teesim.jobs.boot import boot_blob
from teesim.jobs.device_tree import device_tree
from teesim.jobs.images import DEVICE_TREE_ADDRESS, Load, place_images
from teesim.jobs.job import Job
from teesim.jobs.machine_settings import machine_settings, settings_lines
from teesim.jobs.report import Report

WRONG_INPUT = 255  # the simulator's exit status
SECONDS_BETWEEN_LOOKS = 0.1

# Is given the running simulator's process id and its console so far. It ends the run by raising.
Watch = Callable[[int, bytes], None]


@dataclass(frozen=True)
class Simulation:
    report: Report
    console: bytes
    dumps: list[bytes]  # none if the guest exited
    host_seconds: float
    statistics: str | None = None  # the back end's own, which are kept beside the result


def boot_loads(job: Job) -> list[Load]:
    """What RAM holds at power-on."""
    loads, initrd = place_images(job.ram, job.firmware, job.files)
    if job.host:
        blob = boot_blob(job)
        initrd = range(BLOB_BASE, BLOB_BASE + len(blob))
        loads.append((BLOB_BASE, blob))
    if job.auditor:
        loads.append((HOST_BASE, job.auditor.elf.flat_image()))
    return [(DEVICE_TREE_ADDRESS, device_tree(job, initrd)), *loads]


def prepare(job: Job, folder: Path, dumps: Sequence[range] = (), saved: range = range(0)) -> None:
    """The RAM in `saved` is written to a file of that name at the end."""
    if not job.host and "stdin" in job.files:
        (folder / "input").write_bytes(job.files["stdin"][0].content)
    wanted = {
        "dump.addresses": [span.start for span in dumps],
        "dump.sizes": [len(span) for span in dumps],
        "saved.address": saved.start,
        "saved.size": len(saved),
    }
    fill(job, folder, boot_loads(job), wanted)


def fill(job: Job, folder: Path, loads: Sequence[Load], changes: Mapping[str, Any]) -> None:
    """`changes` are to the settings that the simulator is given."""
    for index, (_, content) in enumerate(loads):
        (folder / f"load.{index}").write_bytes(content)
    extensions = {
        f"./{index}-{each.path.name}": each
        for index, each in enumerate(job.files.get("extlib", []))
    }
    plugins = {f"./{each.digest}": each for each in job.libraries.values()}
    for name, library in (extensions | plugins).items():
        (folder / name).write_bytes(library.content)
    values = machine_settings(job) | {
        "boot.loads": [address for address, _ in loads],
        "extlib": list(extensions),
        **{f"library.{key}": f"./{library.digest}" for key, library in job.libraries.items()},
        **changes,
    }
    (folder / "settings").write_text(settings_lines(values), encoding="utf-8")


def start(job: Job, folder: Path) -> subprocess.Popen[bytes]:
    words, environment = job.backend.command(job, folder)
    return subprocess.Popen(
        words,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _finish(job: Job, process: subprocess.Popen[bytes], watch: Watch | None) -> bytes:
    while True:
        try:
            console, complaint = process.communicate(timeout=SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired as running:
            if watch:
                watch(process.pid, running.output or b"")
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


def run_prepared(job: Job, folder: Path, watch: Watch | None) -> Simulation:
    began = time.perf_counter()
    with start(job, folder) as process:
        try:
            console = _finish(job, process, watch)
        finally:
            process.kill()
    simulation = Simulation(
        report=Report.model_validate_json((folder / "report.json").read_bytes()),
        console=console,
        dumps=[path.read_bytes() for path in sorted(folder.glob("dump.*"))],
        host_seconds=time.perf_counter() - began,
    )
    return job.backend.completed(simulation, folder)


def simulate(job: Job, dumps: Sequence[range] = (), watch: Watch | None = None) -> Simulation:
    """`dumps` are ranges of RAM to bring back if the guest does not exit."""
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        folder = Path(scratch)
        if job.host and (machine := job.host.saved_machine(watch)):
            (folder / "restored").symlink_to(machine.path)
        prepare(job, folder, dumps)
        return run_prepared(job, folder, watch)
