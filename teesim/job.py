"""From a point to a job: everything that one simulation needs, built and read."""

import functools
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.build import guest, tools
from teesim.build.cache import Artefact
from teesim.build.simulator import build_simulator
from teesim.errors import InputError
from teesim.files import Entry
from teesim.images import place_images
from teesim.settings.declarations import SETTINGS
from teesim.settings.point import Point
from teesim.sources import ROOT, blaming, firmware_constant, read_file, read_toml
from teesim.symbols import region_bound

MOST_ARGUMENT_BYTES = 1 << 20
FILE_SETTINGS = ("kernel", "initrd", "stdin", "symbols", "extlib")


@dataclass(frozen=True)
class Program:
    runtime: Artefact
    executable: Artefact
    arguments: list[str]  # with argv[0]
    stdin: Artefact | None
    root: Mapping[str, Entry] = field(default_factory=dict)  # its file system, by absolute path
    path: str = ""  # of the executable, if it lies in `root`
    environment: list[str] = field(default_factory=list)  # before the setting `env`
    client: "Program | None" = None  # runs on the host, and reaches this one's ports


@dataclass(frozen=True)
class Job:
    point: Point
    simulator: Artefact
    firmware: Artefact
    programs: list[Program]  # none if the firmware is the user's
    host: Artefact | None = None  # which is also inside our own firmware
    files: dict[str, list[Artefact]] = field(default_factory=dict)  # by setting; see FILE_SETTINGS

    @property
    def ram(self) -> range:
        return ram_of(self.point)

    @functools.cached_property
    def artefacts(self) -> dict[str, Any]:
        """The SHA-256 of all that runs."""
        programs = [
            {
                "runtime": program.runtime.digest,
                "executable": program.executable.digest,
                "arguments": program.arguments,
                "stdin": program.stdin and program.stdin.digest,
            }
            for program in self.programs
        ]
        return {
            "simulator": self.simulator.digest,
            "firmware": self.firmware.digest,
            "programs": programs,
            **{key: [file.digest for file in files] for key, files in self.files.items()},
        }

    @functools.cached_property
    def key(self) -> str:
        """Names and paths are left out: what they stand for is in the artefacts."""
        effective = self.point.effective
        settings = {key: effective[key] for key in effective if SETTINGS[key].scope != "input"}
        words = [effective[key] for key in ("env", "bootargs", "extension", "outputs", "modules")]
        inputs = [tools.version("teesim"), self.artefacts, settings, words]
        return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def ram_of(point: Point) -> range:
    end = firmware_constant("POOL_BASE") + point.settings["memory.pool"]
    return range(firmware_constant("MONITOR_BASE"), end)


class Builder:
    """Builds or reads each artefact once. A new builder sees any edit made since the last."""

    def __init__(self) -> None:
        self._simulator = functools.cache(build_simulator)
        self._host = functools.cache(guest.build_host)
        self._monitor = functools.cache(guest.build_monitor)
        self._runtime = functools.cache(guest.build_runtime)
        self._workload = functools.cache(guest.build_workload)
        self._sizes = functools.cache(
            lambda name: read_toml(ROOT / f"workloads/{name}.toml")["args"]
        )
        self._file = functools.cache(lambda path: Artefact(Path(path), read_file(Path(path))))

    def check(self, point: Point) -> None:
        """Refuses the user's own files, if need be, before any time goes into building."""
        settings = point.settings
        for path in filter(_is_users, _workloads(point)):
            program = self._file(path)
            with blaming(path):
                program.elf.check_program()
        files = self._files(point)
        for file in files.get("symbols", []):
            with blaming(file.path):
                file.elf.check_symbols()
        if settings["firmware"]:
            place_images(ram_of(point), self._file(settings["firmware"]), files)
        if (
            sum(len(word) + 9 for word in (settings["args"] or []) + settings["env"])
            > MOST_ARGUMENT_BYTES
        ):
            raise InputError(
                f"args and env together pass the limit of {MOST_ARGUMENT_BYTES >> 20} MiB"
            )

    def job(self, point: Point) -> Job:
        self.check(point)
        settings = point.effective
        host = None if settings["firmware"] else self._host()
        if host:
            firmware = self._monitor(settings["tee"], settings.get("lpmp.policy"), host)
        else:
            firmware = self._file(settings["firmware"])
        programs = [self._program(name, settings) for name in _workloads(point)]
        job = Job(point, self._simulator(), firmware, programs, host, self._files(point))
        for key in ("roi.begin", "roi.end"):
            region_bound(job, key)
        return job

    def _files(self, point: Point) -> dict[str, list[Artefact]]:
        given = {key: paths for key in FILE_SETTINGS if (paths := point.settings[key])}
        return {
            key: [self._file(path) for path in ([paths] if isinstance(paths, str) else paths)]
            for key, paths in given.items()
        }

    def _program(self, name: str, settings: dict[str, Any]) -> Program:
        if _is_users(name):
            executable, arguments = self._file(name), []
        else:
            executable, arguments = self._workload(name), self._sizes(name)[settings["scale"]]
        return Program(
            self._runtime(settings["runtime.port"]),
            executable,
            [Path(name).name, *(arguments if settings["args"] is None else settings["args"])],
            self._file(settings["stdin"]) if settings["stdin"] else None,
        )


def _workloads(point: Point) -> list[str]:
    workload = point.settings["workload"]
    return [workload] if isinstance(workload, str) else workload or []


def _is_users(workload: str) -> bool:
    return Path(workload).is_absolute()
