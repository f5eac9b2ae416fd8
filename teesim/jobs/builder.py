"""From a point to a job."""

import functools
import math
from dataclasses import replace
from pathlib import Path

from teesim.build import guest, tools
from teesim.build.cache import Artefact
from teesim.build.dependencies import one_look
from teesim.build.layouts import check_layouts
from teesim.build.native import build_library
from teesim.build.runtime import Module, build_modules
from teesim.common.errors import InputError, blaming
from teesim.common.reading import read_file
from teesim.jobs.backend import Backend, backend_of
from teesim.jobs.commands import Commands, Start
from teesim.jobs.design import design_of
from teesim.jobs.device_tree import check_own_tree
from teesim.jobs.host import Host, host_of
from teesim.jobs.images import place_images
from teesim.jobs.job import Job, LeadIn, ram_of
from teesim.jobs.keys import stand_in
from teesim.jobs.monitor import defines_of
from teesim.jobs.once import Once
from teesim.jobs.program import Program
from teesim.jobs.signing import signed
from teesim.jobs.symbols import region_bound
from teesim.settings.components import ignored_under
from teesim.settings.declarations import NO_DESIGN, PARAMETER
from teesim.settings.kinds import KERNELS
from teesim.settings.point import DEFAULTS, Point
from teesim.settings.workloads import Workload, load_workload

MOST_ARGUMENT_BYTES = 1 << 20
MOST_INPUT_BYTES = 768 << 20  # what the boot blob has room for
FILE_SETTINGS = ("kernel", "initrd", "dtb", "stdin", "symbols", "extlib")


def _host_of(point: Point) -> type[Host]:
    """Nothing is fetched for a point that will not run."""
    return host_of(DEFAULTS if point.unsupported else point.settings)


class Builder:
    """Builds or reads each artefact once. A new builder sees any edit made since the last."""

    def __init__(self) -> None:
        tools.check_system()
        self._once = Once()
        self._signed = functools.lru_cache(self._sign_modules)  # a sweep may have many seeds
        self._file = functools.cache(lambda path: Artefact(Path(path), read_file(Path(path))))
        self._commands = Commands(self._file)

    def check(self, point: Point) -> None:
        """Refuses the user's own files, if need be, before any time goes into building."""
        settings = point.settings
        self._once(backend_of(settings).installation)
        for workload in self._workloads(point):
            self._commands.check(workload, settings)
        files = self._files(point)
        for file in files.get("symbols", []):
            with blaming(file.path):
                file.elf.check_symbols()
        if settings["firmware"]:
            place_images(ram_of(point), self._own_firmware(settings["firmware"]), files)
        for file in files.get("dtb", []):
            self._once(check_own_tree, file, settings["harts"], ram_of(point))
        if (
            sum(len(word) + 9 for word in (settings["args"] or []) + settings["env"])
            > MOST_ARGUMENT_BYTES
        ):
            raise InputError(
                f"args and env together pass the limit of {MOST_ARGUMENT_BYTES >> 20} MiB"
            )

    def job(self, point: Point) -> Job:
        self.check(point)
        return self.build(point)

    @one_look()
    def build(self, point: Point) -> Job:
        """Of a point that has been checked."""
        self._once(check_layouts)
        settings, workloads = point.effective, self._workloads(point)
        on_host = settings.get("place") == "host"
        ports = ["user"] if on_host else design_of(point.design).ports(point.settings)
        programs = [
            self._program(workloads[turn % len(workloads)], ports[turn % len(ports)], point)
            for turn in range(math.lcm(len(workloads), len(ports)))
        ]
        if (
            sum(each.size for program in programs for each in program.with_client)
            > MOST_INPUT_BYTES
        ):
            raise InputError(
                f"the programs and their files pass the limit of {MOST_INPUT_BYTES >> 20} MiB"
            )
        if len(workloads) == 1:
            values = workloads[0].values(settings)
            used = {PARAMETER + name: value for name, value in values.items()}
            point = replace(point, settings=point.settings | used)
        host, firmware = self._host_and_firmware(point)
        backend = backend_of(DEFAULTS if point.unsupported else settings)
        built, libraries = self._backend(backend, point)
        lead_in = self._lead_in(point) if backend.takes_over(settings) else None
        files = self._files(point)
        job = Job(point, built, host, firmware, programs, files, libraries, lead_in=lead_in)
        for key in ("roi.begin", "roi.end"):
            region_bound(job, key)
        return job

    def _backend(self, kind: type[Backend], point: Point) -> tuple[Backend, dict[str, Artefact]]:
        """With the point's C++ plug-ins, compiled for it."""
        compiled = {x.key: self._once(build_library, x, kind.language) for x in point.plugins}
        built = self._once(kind.build, *(point.effective[key] for key in kind.built_by))
        return built, {key: library for key, library in compiled.items() if library}

    def _lead_in(self, point: Point) -> LeadIn:
        own = self._once(ignored_under, "backend", point.settings["backend"])
        settings = {key: DEFAULTS[key] for key in sorted(own)}
        return LeadIn(*self._backend(backend_of(DEFAULTS), point), settings)

    def _host_and_firmware(self, point: Point) -> tuple[Host | None, Artefact]:
        if point.settings["firmware"]:
            return None, self._own_firmware(point.settings["firmware"])
        return _host_of(point).build(point, self._once)

    def _own_firmware(self, name: str) -> Artefact:
        return self._once(guest.build_kernels) if name == KERNELS else self._file(name)

    def _files(self, point: Point) -> dict[str, list[Artefact]]:
        given = {key: paths for key in FILE_SETTINGS if (paths := point.settings[key])}
        return {
            key: [self._file(path) for path in ([paths] if isinstance(paths, str) else paths)]
            for key, paths in given.items()
        }

    def _workloads(self, point: Point) -> list[Workload]:
        names = point.settings["workload"] or []
        return [
            self._once(load_workload, name)
            for name in ([names] if isinstance(names, str) else names)
        ]

    def _sign_modules(
        self, runtime: Artefact, additions: tuple[str, ...], seed: int
    ) -> list[Module]:
        return signed(
            self._once(build_modules, runtime, additions), runtime, stand_in("modules", seed)
        )

    def _program(self, workload: Workload, port: str, point: Point) -> Program:
        settings, tee = point.effective, point.design.base or NO_DESIGN

        def program(start: Start, port: str, stdin: str | None, client: Program | None) -> Program:
            runtime = self._once(guest.build_runtime, port, tee, *defines_of(settings))
            additions = self._once(guest.runtime_additions, port, tee)
            return Program(
                runtime,
                start.executable,
                start.arguments,
                self._file(stdin) if stdin else None,
                root=start.root,
                path=start.path,
                environment=workload.env,
                client=client,
                packages=start.packages,
                modules=self._signed(runtime, additions, settings["seed"]),
                tcp_port=workload.tcp_port if client else 0,
            )

        adapted = _host_of(point).adapted(workload, point, self._once)
        enclave, host = self._commands.starts(adapted, settings)
        client = program(host, "user", None, None) if host else None
        if client and settings["place"] == "host":
            raise InputError("place=host makes no enclave, which a client on the host needs")
        return program(enclave, port, settings["stdin"] or workload.stdin, client)
