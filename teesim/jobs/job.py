"""From a point to a job: everything that one simulation needs, built and read."""

import functools
import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from teesim.backends.gem5 import build as gem5_build
from teesim.backends.gem5.build import build_plugin
from teesim.backends.gem5.description import describe
from teesim.backends.gem5.installation import Gem5, find_gem5
from teesim.backends.spike.build import LANGUAGE, build_simulator
from teesim.build import guest, tools
from teesim.build.cache import Artefact
from teesim.build.native import build_library
from teesim.build.runtime import Module, build_modules
from teesim.common.errors import InputError, blaming
from teesim.common.reading import read_file
from teesim.common.revision import REVISION
from teesim.common.sources import ROOT, firmware_constant
from teesim.designs.hyperenclave.modes import ports_of
from teesim.hosts.linux import build as linux
from teesim.hosts.linux.support import (
    SEEN_AT_BOOT,
    WITH_LINUX_AS_GUEST,
    obstacle,
    under_linux,
    without_hypervisor,
)
from teesim.jobs.commands import Commands, Start
from teesim.jobs.images import place_images
from teesim.jobs.keys import stand_in
from teesim.jobs.program import Program
from teesim.jobs.signing import signed
from teesim.jobs.symbols import region_bound
from teesim.settings.declarations import MOST_POOL, PARAMETER, SETTINGS
from teesim.settings.point import DEFAULTS, Point, Resolver, without
from teesim.settings.workloads import Workload, load_workload

MOST_ARGUMENT_BYTES = 1 << 20
MOST_INPUT_BYTES = 768 << 20  # what the boot blob has room for
FILE_SETTINGS = ("kernel", "initrd", "stdin", "symbols", "extlib")
_INPUTS = [key for key, each in SETTINGS.items() if each.scope == "input"]


@dataclass(frozen=True)
class Linux:
    kernel: Artefact
    initramfs: Artefact
    packages: Mapping[str, str]
    has_pool: bool = False  # as its own memory, since there are no enclaves
    boot: "Job | None" = None  # which saves the machine that this one wakes
    loader: Artefact | None = None  # if each program has a Linux of its own, in a guest

    @property
    def boots(self) -> bool:
        """As the host, from cold."""
        return not (self.boot or self.loader)

    @property
    def artefacts(self) -> dict[str, Any]:
        files = {"kernel": self.kernel, "initramfs": self.initramfs, "loader": self.loader}
        digests = {name: file.digest for name, file in files.items() if file}
        return digests | {"has_pool": self.has_pool, "boot": self.boot and self.boot.key}


@dataclass(frozen=True)
class Job:
    point: Point
    simulator: Artefact
    firmware: Artefact
    programs: list[Program]  # none if the firmware is the user's
    host: Artefact | None = None  # which is also inside our own firmware
    files: dict[str, list[Artefact]] = field(default_factory=dict)  # by setting; see FILE_SETTINGS
    libraries: dict[str, Artefact] = field(default_factory=dict)  # C++ plug-ins, by setting
    auditor: Artefact | None = None  # a host that is loaded over that one, and may inject faults
    gem5: Gem5 | None = None  # into which `simulator` is then the plug-in
    gem5_script: Artefact | None = None
    linux: Linux | None = None

    @property
    def ram(self) -> range:
        return ram_of(self.point)

    @property
    def client_ports(self) -> list[int]:
        return [each.client_port for each in self.programs if each.client]

    @property
    def obstacle(self) -> str | None:
        """Why it is unsupported, where that is known without a run."""
        point = self.point
        return point.obstacle or obstacle(point.settings, bool(point.grouping), self.client_ports)

    @functools.cached_property
    def artefacts(self) -> dict[str, Any]:
        """The SHA-256 of all that runs, and the versions of Debian's packages in it."""
        every = [each for program in self.programs for each in program.with_client]
        packages = [each.packages for each in (*every, self.linux) if each]
        return {
            "simulator": self.simulator.digest,
            "firmware": self.firmware.elf.digest if self.programs else self.firmware.digest,
            "programs": [program.artefacts for program in self.programs],
            "packages": dict(sorted(pair for each in packages for pair in each.items())),
            **{key: [file.digest for file in files] for key, files in self.files.items()},
            **{key: library.digest for key, library in self.libraries.items()},
            **({"gem5": self.gem5.digest} if self.gem5 else {}),
            **({"gem5_script": self.gem5_script.digest} if self.gem5_script else {}),
            **({"linux": self.linux.artefacts} if self.linux else {}),
        }

    @functools.cached_property
    def key(self) -> str:
        """Names and paths are left out: what they stand for is in the artefacts."""
        effective = self.point.effective
        parameters = [
            key for key in effective.keys() - DEFAULTS.keys() if key.startswith(PARAMETER)
        ]
        settings = to_json(without(effective, _INPUTS + parameters))  # in their declared order
        words = [effective[key] for key in ("env", "bootargs", "extension", "outputs", "modules")]
        inputs = [tools.version("teesim"), REVISION, self.artefacts, words]
        inputs += [describe(effective, 0)] if self.gem5 else []
        return hashlib.sha256(settings + json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def ram_of(point: Point) -> range:
    end = firmware_constant("POOL_BASE") + point.settings["memory.pool"]
    return range(firmware_constant("MONITOR_BASE"), end)


def _defines(settings: dict[str, Any]) -> list[str]:
    return ["-DBYTEWISE=1"] if settings.get("firmware.bytewise") else []


class Builder:
    """Builds or reads each artefact once. A new builder sees any edit made since the last."""

    def __init__(self) -> None:
        tools.check_system()
        self._simulator = functools.cache(build_simulator)
        self._gem5 = functools.cache(find_gem5)
        self._plugin = functools.cache(build_plugin)
        self._host = functools.cache(guest.build_host)
        self._monitor = functools.cache(guest.build_monitor)
        self._on_opensbi = functools.cache(linux.build_monitor_on_opensbi)
        self._kernel = functools.cache(linux.fetch_kernel)
        self._initramfs = functools.cache(linux.build_initramfs)
        self._loader = functools.cache(linux.build_loader)
        self._host_linux = functools.cache(self._make_host_linux)
        self._library = functools.cache(build_library)
        self._runtime = functools.cache(guest.build_runtime)
        self._modules = functools.cache(build_modules)
        self._signed = functools.lru_cache(self._sign_modules)
        self._workload = functools.cache(load_workload)
        self._file = functools.cache(lambda path: Artefact(Path(path), read_file(Path(path))))
        self._commands = Commands(self._file)

    def check(self, point: Point) -> None:
        """Refuses the user's own files, if need be, before any time goes into building."""
        settings = point.settings
        if settings["backend"] == "gem5":
            self._gem5()
        for workload in self._workloads(point):
            self._commands.check(workload, settings)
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
        return self.build(point)

    def build(self, point: Point) -> Job:
        """Of a point that has been checked."""
        settings, workloads = point.effective, self._workloads(point)
        ports = ports_of(settings)
        programs = [
            self._program(workloads[turn % len(workloads)], ports[turn % len(ports)], settings)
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
        clients = [each.client_port for each in programs if each.client]
        with_linux = under_linux(settings) and not obstacle(
            point.settings, bool(point.grouping), clients
        )
        firmware, host = self._firmware(point, with_linux)
        language = gem5_build.LANGUAGE if settings["backend"] == "gem5" else LANGUAGE
        compiled = {each.key: self._library(each, language) for each in point.plugins}
        libraries = {key: library for key, library in compiled.items() if library}
        gem5 = self._gem5() if settings["backend"] == "gem5" else None
        simulator = self._plugin(gem5) if gem5 else self._simulator()
        job = Job(point, simulator, firmware, programs, host, self._files(point), libraries)
        if gem5:
            job = replace(job, gem5=gem5, gem5_script=self._file(ROOT / "sim/gem5/system.py"))
        if with_linux:
            job = replace(job, linux=self._linux_for(point.settings))
        for key in ("roi.begin", "roi.end"):
            region_bound(job, key)
        return job

    def _firmware(self, point: Point, with_linux: bool) -> tuple[Artefact, Artefact | None]:
        """With the host that is inside it, if one is."""
        settings = point.settings
        if settings["firmware"]:
            return self._file(settings["firmware"]), None
        tee, placement = settings["tee"], settings["memory.placement"]
        policy = point.effective.get("lpmp.policy") and settings["lpmp.policy"]
        if with_linux and tee == "hyperenclave":
            host = self._host((linux.DEMOTER,), tee)
        elif with_linux and tee not in WITH_LINUX_AS_GUEST:
            return self._on_opensbi(tee, policy, placement), None
        else:
            host = self._host(tee=tee)
        return self._monitor(tee, policy, host, placement, *_defines(point.effective)), host

    def _linux_for(self, settings: dict[str, Any]) -> Linux:
        if (tee := settings["tee"]) in WITH_LINUX_AS_GUEST:
            kernel, packages = self._kernel()
            return Linux(kernel, self._initramfs(False), packages, loader=self._loader())
        shape = {key: settings[key] for key in SEEN_AT_BOOT}
        shape |= {"isa": without_hypervisor(shape["isa"])} if tee == "hyperenclave" else {}
        return self._host_linux(settings["memory.pool"] if tee == "none" else None, **shape)

    def _make_host_linux(self, pool: int | None, **shape: Any) -> Linux:
        """It boots on the default platform with no design, so that many points share one boot."""
        firmware, (kernel, packages) = self._on_opensbi("none", None, "spread"), self._kernel()
        given = shape | {"firmware": str(firmware.path), "tee": "none", "host": "linux"}
        point = Resolver().resolve(given | {"memory.pool": pool or MOST_POOL})
        with_kvm = shape["isa"] != without_hypervisor(shape["isa"])
        cold = Linux(kernel, self._initramfs(with_kvm), packages, bool(pool))
        boot = Job(point, self._simulator(), firmware, [], files={"kernel": [kernel]}, linux=cold)
        return replace(cold, boot=boot)

    def _files(self, point: Point) -> dict[str, list[Artefact]]:
        given = {key: paths for key in FILE_SETTINGS if (paths := point.settings[key])}
        return {
            key: [self._file(path) for path in ([paths] if isinstance(paths, str) else paths)]
            for key, paths in given.items()
        }

    def _workloads(self, point: Point) -> list[Workload]:
        names = point.settings["workload"] or []
        return [self._workload(name) for name in ([names] if isinstance(names, str) else names)]

    def _sign_modules(
        self, runtime: Artefact, additions: tuple[str, ...], seed: int
    ) -> list[Module]:
        return signed(self._modules(runtime, additions), runtime, stand_in("modules", seed))

    def _program(self, workload: Workload, port: str, settings: dict[str, Any]) -> Program:
        def program(start: Start, port: str, stdin: str | None, client: Program | None) -> Program:
            runtime = self._runtime(port, settings["tee"], *_defines(settings))
            additions = guest.runtime_additions(port, settings["tee"])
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
                client_port=workload.port if client else 0,
            )

        enclave, host = self._commands.starts(workload, settings)
        client = program(host, "user", None, None) if host else None
        if client and settings["place"] == "host":
            raise InputError("place=host makes no enclave, which a client on the host needs")
        return program(enclave, port, settings["stdin"] or workload.stdin, client)
