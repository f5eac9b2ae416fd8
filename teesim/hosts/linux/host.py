"""Debian's Linux as the host. Where enclaves are virtual machines, it is in those too."""

import hashlib
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.common.errors import InputError
from teesim.hosts.linux import build, guests, saving
from teesim.hosts.linux.guest_image import without_hypervisor
from teesim.hosts.linux.guests import LEAST_GUEST, Guests
from teesim.hosts.linux.processes import process_input
from teesim.jobs.backend import backend_of
from teesim.jobs.component import Values
from teesim.jobs.console import panic_in
from teesim.jobs.design import design_of
from teesim.jobs.host import Host, Place
from teesim.jobs.job import Job
from teesim.jobs.monitor import defines_of, monitor_around, plugins_of
from teesim.jobs.once import Once
from teesim.jobs.program import Program
from teesim.jobs.resolver import Resolver
from teesim.jobs.simulation import Watch
from teesim.settings.components import load_design
from teesim.settings.declarations import MOST_POOL, NO_DESIGN
from teesim.settings.ignoring import Ignored
from teesim.settings.memory_map import is_narrow
from teesim.settings.point import DEFAULTS, Point
from teesim.settings.workloads import Workload

# What Linux learns of the machine as it boots, and would not notice changing while it slept.
SEEN_AT_BOOT = ("harts", "isa", "timer.frequency", "mmu.address_bits", "tlb.asids")
# These have their defaults, whatever the platform has. Its RAM ends at 4 GiB, and with a trap for
# each reading of the time, a slow core would do little but serve its ticks.
AS_AT_BOOT = ("memory.address_bits", "core.time_csr")


def _has_processes(point: Point) -> bool:
    return point.settings["place"] == "host" or point.is_plain


def _runs_guests(point: Point) -> bool:
    return point.design.has_guests and not _has_processes(point)


@dataclass(frozen=True, kw_only=True)
class Linux(Host):
    kernel: Artefact
    versions: Mapping[str, str]  # of its package
    initramfs: Artefact
    launcher: Artefact | None = None  # none in the boot that saves the machine
    has_pool: bool  # as its own memory, since the monitor needs none
    guests: Guests | None = None

    # Its tests of ciphers would go on in a kernel thread after the boot, into a slow core's run.
    bootargs = "console=ttyS0 quiet cryptomgr.notests=1"
    built_by = SEEN_AT_BOOT

    @classmethod
    def implied(cls, settings: Values, given: Values) -> dict[str, Any]:
        return {key: DEFAULTS[key] for key in AS_AT_BOOT if key not in given}

    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        return guests.moot(settings) if load_design(settings["tee"]).has_guests else {}

    @classmethod
    def is_plain(cls, settings: Values, workloads: Sequence[Workload]) -> bool:
        """A process of Linux's has no calls for comm/, no application to enter it, and no pool."""
        needs_runtime = settings["memory.reclaim"] or any(
            each.grouping or (each.client and not each.tcp_port) for each in workloads
        )
        return settings["tee"] == NO_DESIGN and not needs_runtime

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        settings, design = point.effective, point.design
        if _runs_guests(point) and (reason := guests.why_unsupported(point)):
            return reason
        needs_part = design.has_guests or design.defaults.get("runtime.port") == "hosted"
        refused = {
            f"backend={settings['backend']} does not run with Linux, since it cannot wake a saved "
            "machine": not backend_of(settings).wakes_machines,
            f"tee={point.settings['tee']} does not run with Linux, since it has no part in the "
            "launcher": needs_part and not build.launcher_part(design.base),
            "memory.address_bits=32 does not run with Linux, whose RAM leaves the pool no room "
            "below 4 GiB": is_narrow(settings),
        }
        reason = next((text for text, applies in refused.items() if applies), None)
        return reason and f"{reason}; set host=builtin"

    @classmethod
    def why_unavailable(cls, packages: bool) -> str | None:
        if not packages:
            return "Debian's packages are needed, and --no-packages was given"
        return build.why_no_linux()

    @classmethod
    def least_region(cls, settings: Values) -> int:
        return LEAST_GUEST if load_design(settings["tee"]).has_guests else 0

    @classmethod
    def adapted(cls, workload: Workload, point: Point, once: Once) -> Workload:
        is_party = workload.grouping and _runs_guests(point)
        return once(guests.as_party, workload) if is_party else workload

    @classmethod
    def build(cls, point: Point, once: Once) -> tuple[Host, Artefact]:
        settings, image = point.settings, None
        shape = {key: settings[key] for key in SEEN_AT_BOOT}
        if script := design_of(point.design).late_launch:
            image = once(guest.build_host, (script,), tee=settings["tee"])
            firmware = monitor_around(image, point, once)
            shape["isa"] = without_hypervisor(shape["isa"])
        else:
            defines = defines_of(point.effective)
            firmware = once(build.build_monitor_on_opensbi, *plugins_of(point), *defines)
        has_pool = point.is_plain or (_runs_guests(point) and guests.need_pool(point))
        booted = once(_booted, once, settings["memory.pool"] if has_pool else None, **shape)
        part = [*build.launcher_part(point.design.base), *design_of(point.design).launcher_sources]
        if _runs_guests(point):
            machine = once(_booted, once, None, **shape | {"harts": guests.vcpus_of(point)}).boot
            assert machine
            booted = replace(booted, guests=Guests.build(point, machine, once))
            part.append(guests.VMM)
        elif point.design.has_guests:  # its part belongs to the VMM
            part = []
        launcher = once(build.build_launcher, *part)
        processes = _has_processes(point)
        return replace(booted, image=image, launcher=launcher, has_processes=processes), firmware

    @property
    def artefacts(self) -> dict[str, Any]:
        boot = self.boot and self.boot.key
        files = {"kernel": self.kernel, "initramfs": self.initramfs, "launcher": self.launcher}
        digests = {name: file.digest for name, file in files.items() if file}
        digests |= self.guests.digests if self.guests else {}
        return {"linux": digests | {"has_pool": self.has_pool, "boot": boot}}

    @property
    def packages(self) -> Mapping[str, str]:
        return {**self.versions, **(self.guests.versions if self.guests else {})}

    def firmware_settings(self, settings: Values) -> dict[str, int]:
        return {
            "linux.has_pool": self.has_pool,
            "linux.processes": self.has_processes,
            "linux.guests": bool(self.guests),
        }

    def blob_nodes(self, job: Job, place: Place) -> dict[str, dict[str, list[int]]]:
        own = self.guests.blob_node(job, place) if self.guests else {}
        if text := job.point.effective.get("attestation.nonce"):
            own["nonce"] = list(struct.unpack(">4Q", hashlib.sha256(text.encode()).digest()))
        if self.launcher:
            own["launcher"] = place(self.launcher.content)
        if not self.boot:
            own["initramfs"] = place(self.initramfs.content)
        if job.point.tcp_ports:
            own["ports"] = [each.tcp_port for each in job.programs]
        return {"linux": own}

    def blob_row(self, job: Job, program: Program, is_client: bool, place: Place) -> list[int]:
        if not (is_client or self.has_processes or self.guests):
            return super().blob_row(job, program, is_client, place)
        settings = job.point.effective | {"outputs": []} if is_client else job.point.effective
        content = design_of(job.point.design).executable(
            program.executable.content, job.point.settings
        )
        program = replace(program, executable=Artefact(program.executable.path, content))
        return [0, 0, *place(process_input(program, settings))]

    def trusted_bytes(self) -> dict[str, int]:
        return {"linux": len(self.kernel.content)} if self.has_processes or self.guests else {}

    def failure_in(self, console: bytes) -> str | None:
        return (panic := panic_in(console)) and f"Linux has stopped: {panic}"

    def measured(self) -> tuple[bytes, bytes] | None:
        return self.guests.measured() if self.guests else None

    def saved_machine(self, watch: Watch | None) -> Artefact | None:
        if self.guests and self.boot:  # whose back end is this computer's
            self.guests.image.saved(replace(self.guests.machine, backend=self.boot.backend), watch)
        return saving.saved_machine(self.boot, self.has_pool, watch) if self.boot else None

    def from_cold(self, job: Job) -> Job:
        if self.image:
            tee = job.point.settings["tee"]
            raise InputError(f"{tee} can only wake a saved Linux; set host=builtin")
        return replace(job, files={"kernel": [self.kernel]}, host=replace(self, boot=None))


def _booted(once: Once, pool: int | None, **shape: Any) -> Linux:
    """It boots on the default platform with no design, so that many points share one boot."""
    firmware = once(build.build_monitor_on_opensbi, NO_DESIGN, None, DEFAULTS["memory.placement"])
    given = shape | {"firmware": str(firmware.path), "tee": NO_DESIGN, "host": "linux"}
    with_kvm = shape["isa"] != without_hypervisor(shape["isa"])
    point = Resolver().resolve(
        given | {"memory.pool": pool or MOST_POOL, "virtio.enabled": with_kvm}
    )
    kernel, versions = once(build.fetch_kernel)
    initramfs = once(build.build_initramfs, with_kvm)
    cold = Linux(kernel=kernel, versions=versions, initramfs=initramfs, has_pool=bool(pool))
    backend = once(backend_of(point.settings).build)
    return replace(cold, boot=Job(point, backend, cold, firmware, [], {"kernel": [kernel]}))
