"""What a Linux host needs beside its launcher where enclaves are guests, each with a Linux."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from teesim.build import cross
from teesim.build.cache import Artefact, sources
from teesim.common.errors import InputError
from teesim.hosts.linux import build, guest_image
from teesim.hosts.linux.guest_image import GuestImage
from teesim.jobs.component import Values
from teesim.jobs.host import Place
from teesim.jobs.job import Job
from teesim.jobs.once import Once
from teesim.settings.communication import is_copied
from teesim.settings.declarations import show
from teesim.settings.ignoring import Ignored
from teesim.settings.point import Point
from teesim.settings.workloads import Workload, load_workload

LEAST_GUEST = 128 << 20
ROOM_IN_HOST = 512 << 20  # for guests' RAM, in a Linux that does not have the pool
LOADER = "firmware/host/linux/guest/loader.c"
PARTY = "firmware/host/linux/guest/comm/party.c"
VMM = "firmware/host/linux/vmm/*.c"


def _bare(name: str, files: tuple[str, ...], *defines: str) -> Artefact:
    return cross.link_firmware(name, "firmware/host/builtin/host.ld", files, *defines)


def _proxy_of(point: Point) -> list[str]:
    """What KVM runs in place of each vCPU, if the monitor has the guests."""
    return sources(f"firmware/host/designs/{point.design.base}/linux/proxy/*.[cS]")


def why_unsupported(point: Point) -> str | None:
    settings = point.settings
    if settings["memory.region"] < LEAST_GUEST:
        return f"Linux as a guest needs a memory.region of {show('memory.region', LEAST_GUEST)}"
    if point.grouping and not is_copied(settings):
        return (
            f"tee={settings['tee']} gives no page of one guest to another, as comm.mechanism="
            f"{settings['comm.mechanism']} needs; set it to copy or copy-encrypt"
        )
    return None


def moot(settings: Values) -> Ignored:
    """Linux takes the runtime's place, and a party has one vCPU."""
    unused = {"runtime.port", "runtime.pages", "runtime.ocalls", "modules"}
    name = settings["workload"]  # of a party, which runs alone
    is_party = isinstance(name, str) and load_workload(name).grouping
    return {"host": unused | ({"vm.vcpus"} if is_party else set())}


def as_party(workload: Workload) -> Workload:
    """Linux lacks the calls of teesim/comm.h, so they are linked into the program."""
    if not workload.main.sources:
        raise InputError(f"{workload.name}: in a Linux guest, [comm] needs the program's sources")
    cipher = cross.build_zig("firmware/common/crypto/cipher.zig", cross.MUSL)
    return replace(workload, main=replace(workload.main, comm_library=[PARTY, str(cipher)]))


def vcpus_of(point: Point) -> int:
    """A party has one, since its vCPU waits for its peers in the VMM."""
    harts: int = point.settings["harts"]
    return 1 if point.grouping else min(point.settings["vm.vcpus"] or harts, harts)


def need_pool(point: Point) -> bool:
    """Whether the host keeps its guests' RAM, and has too little without the pool."""
    wanted = point.settings["enclaves"] * point.settings["memory.region"]
    return not _proxy_of(point) and wanted > ROOM_IN_HOST


@dataclass(frozen=True)
class Guests:
    image: GuestImage
    machine: Job  # on which that boots
    code: Mapping[str, Artefact]  # that runs bare, by its name in the boot blob
    versions: Mapping[str, str]
    vcpus: int

    @classmethod
    def build(cls, point: Point, machine: Job, once: Once) -> "Guests":
        settings, vcpus = point.settings, vcpus_of(point)
        kernel, _ = once(build.fetch_kernel)
        initramfs, versions = once(guest_image.build_initramfs)
        tree = guest_image.device_tree(settings, vcpus, initramfs)
        measures = f"-DMEASURES={int(bool(point.effective.get('attestation.nonce')))}"
        code = {"loader": once(_bare, "loader of Linux", (LOADER,), measures)}
        if files := _proxy_of(point):
            code["proxy"] = once(_bare, "proxy of a vCPU", tuple(files))
        image = GuestImage(kernel, initramfs, tree, settings["memory.region"])
        return cls(image, machine, code, versions, vcpus)

    @property
    def digests(self) -> dict[str, str]:
        return {"guest": self.image.digest} | {
            name: each.digest for name, each in self.code.items()
        }

    def measured(self) -> tuple[bytes, bytes]:
        loaded = guest_image.as_measured(self.image.saved(self.machine, None).content)
        return self.code["loader"].elf.flat_image(), hashlib.sha256(loaded).digest()

    def blob_node(self, job: Job, place: Place) -> dict[str, list[int]]:
        return {
            "vcpus": [self.vcpus],
            "has-disk": [int(job.point.settings["virtio.enabled"])],
            "guest": place(self.image.saved(self.machine, None).content),
            **{name: place(each.elf.flat_image()) for name, each in self.code.items()},
        }
