"""Runs a back end's process on a job, in the folder that sim/common/folder.h describes."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teesim.common.errors import HostError, InputError
from teesim.common.layouts import BLOB_BASE, HOST_BASE
from teesim.jobs.boot import boot_blob
from teesim.jobs.device_tree import device_tree
from teesim.jobs.images import DEVICE_TREE_ADDRESS, Load, place_images
from teesim.jobs.job import Job, LeadIn
from teesim.jobs.machine_settings import machine_settings, settings_lines
from teesim.jobs.report import Report

WRONG_INPUT = 255  # the simulator's exit status
SECONDS_BETWEEN_LOOKS = 0.1
_UNRECORDED = {"trace.profile": 0, "trace.timeline": 0, "trace.interval": 0}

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


def prepare(
    job: Job,
    folder: Path,
    dumps: Sequence[range] = (),
    saved: range = range(0),
    changes: Mapping[str, Any] = {},
) -> None:
    """The RAM in `saved` is written to a file of that name at the end."""
    if not job.host and "stdin" in job.files:
        (folder / "input").write_bytes(job.files["stdin"][0].content)
    wanted = {
        "dump.addresses": [span.start for span in dumps],
        "dump.sizes": [len(span) for span in dumps],
        "saved.address": saved.start,
        "saved.size": len(saved),
    }
    fill(job, folder, boot_loads(job), {**wanted, **changes})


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
    for name, content in job.debugging.files.items():
        (folder / name).write_bytes(content)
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
        pass_fds=job.debugging.descriptors,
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


@contextmanager
def _new_folder(job: Job, watch: Watch | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        if job.host and (machine := job.host.saved_machine(watch)):
            Path(scratch, "restored").symlink_to(machine.path)
        yield Path(scratch)


def _from_power_on(
    job: Job, dumps: Sequence[range], watch: Watch | None, changes: Mapping[str, Any] = {}
) -> Simulation:
    with _new_folder(job, watch) as folder:
        prepare(job, folder, dumps, changes=changes)
        return run_prepared(job, folder, watch)


def _showing(watch: Watch | None, shown: Callable[[bytes], bytes]) -> Watch | None:
    return watch and (lambda pid, console: watch(pid, shown(console)))


def _taken_over(job: Job, lead: LeadIn, dumps: Sequence[range], watch: Watch | None) -> Simulation:
    """The lead-in runs twice: to find where the region begins, and to save the machine ahead."""
    point = replace(job.point, effective=job.point.effective | lead.settings)
    first = replace(job, point=point, backend=lead.backend, libraries=lead.libraries)
    silent = _showing(watch, lambda _: b"")
    survey = _from_power_on(first, dumps, silent, _UNRECORDED | {"roi.stop": 1})
    if survey.report.unreached == "roi.begin" or not survey.report.region:
        return survey  # which says why
    begin = survey.report.whole.instructions - survey.report.region.instructions
    if (ahead := begin - (job.backend.takes_over(job.point.effective) or 0)) <= 0:
        return _from_power_on(job, dumps, watch)
    with _new_folder(first, watch) as saved, tempfile.TemporaryDirectory(dir=saved) as scratch:
        stop = {"limit.instructions": ahead, "saved.machine": 1}
        prepare(first, saved, saved=job.ram, changes=_UNRECORDED | stop)
        before, folder = run_prepared(first, saved, watch), Path(scratch)
        if before.report.unreached != "roi.begin":
            raise InputError("the region began before the hand-over; give it a longer warm-up")
        for name in ("protection", "state"):
            (saved / name).rename(folder / name)
        (saved / "saved").rename(folder / "restored")
        prepare(job, folder, dumps, changes={"boot.loads": []})
        rest = run_prepared(job, folder, _showing(watch, lambda console: before.console + console))
    seconds = survey.host_seconds + before.host_seconds + rest.host_seconds
    return replace(rest, console=before.console + rest.console, host_seconds=seconds)


def simulate(job: Job, dumps: Sequence[range] = (), watch: Watch | None = None) -> Simulation:
    """`dumps` are ranges of RAM to bring back if the guest does not exit."""
    if job.lead_in:
        return _taken_over(job, job.lead_in, dumps, watch)
    return _from_power_on(job, dumps, watch)
