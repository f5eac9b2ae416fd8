"""A Linux in each guest, under the built-in host. firmware/host/linux/guest/loader.c starts it."""

from dataclasses import dataclass
from typing import Any

from teesim.build import guest
from teesim.build.cache import Artefact
from teesim.common.device_tree import WIDE, flattened, node
from teesim.common.layouts import BLOB_BASE, MONITOR_BASE
from teesim.hosts.linux import build
from teesim.hosts.linux.kernel import Kernel, without_hypervisor
from teesim.hosts.linux.layouts import INITRAMFS_BASE, LINUX_BASE, LINUX_TREE_BASE, MOST_PARTS, Part
from teesim.hosts.linux.processes import process_input
from teesim.jobs.component import Values
from teesim.jobs.device_tree import cpus_node
from teesim.jobs.firmware_settings import settings_nodes
from teesim.jobs.host import Host, Place
from teesim.jobs.images import PAGE
from teesim.jobs.job import Job
from teesim.jobs.launch import append
from teesim.jobs.monitor import monitor_around
from teesim.jobs.once import Once
from teesim.jobs.program import Program
from teesim.settings.point import Point

LEAST_GUEST = 256 << 20


def _device_tree(settings: dict[str, Any], initramfs: range) -> bytes:
    """One vCPU, and no devices. A panic asks for a reset, which ends the guest."""
    chosen = {"linux,initrd-start": [initramfs.start], "linux,initrd-end": [initramfs.stop]}
    return flattened(
        node(
            "/",
            WIDE | {"compatible": "teesim,guest", "model": "teesim guest"},
            node("chosen", chosen | {"bootargs": "quiet panic=-1"}),
            cpus_node(settings | {"harts": 1, "isa": without_hypervisor(settings["isa"])}, 1),
            node(
                f"memory@{LINUX_BASE:x}",
                {"device_type": "memory", "reg": [LINUX_BASE, settings["memory.region"]]},
            ),
        )
    )


def _blob(launcher: Artefact, program: Program, settings: dict[str, Any]) -> bytes:
    """For the launcher, as a boot blob with one process."""
    values = settings_nodes({"enclaves": [1], "linux.processes": [1], "seed": [settings["seed"]]})
    blob = bytearray(PAGE)
    nodes = [
        node("linux", {"launcher": append(blob, launcher.content, PAGE)}),
        node("programs", {"table": [0, 0, *append(blob, process_input(program, settings), PAGE)]}),
    ]
    header = flattened(node("/", {}, *values, *nodes))
    blob[: len(header)] = header
    return bytes(blob)


def _input(linux: Kernel, program: Program, settings: dict[str, Any]) -> bytes:
    assert linux.launcher
    parts = {
        LINUX_BASE: linux.kernel.content,
        LINUX_TREE_BASE: _device_tree(
            settings, range(INITRAMFS_BASE, INITRAMFS_BASE + len(linux.initramfs.content))
        ),
        INITRAMFS_BASE: linux.initramfs.content,
        BLOB_BASE: _blob(linux.launcher, program, settings),
    }
    packed = bytearray(MOST_PARTS * Part.SIZE)
    table = b"".join(bytes(Part(at, *append(packed, each, PAGE))) for at, each in parts.items())
    packed[: len(table)] = table
    return bytes(packed)


@dataclass(frozen=True, kw_only=True)
class LinuxGuests(Kernel):
    loader: Artefact

    @classmethod
    def build(cls, point: Point, once: Once) -> tuple[Host, Artefact]:
        image = once(guest.build_host, tee=point.settings["tee"])
        kernel, versions = once(build.fetch_kernel)
        initramfs, loader = once(build.build_initramfs, False), once(build.build_loader)
        host = cls(
            image,
            kernel=kernel,
            versions=versions,
            initramfs=initramfs,
            launcher=once(build.build_launcher),
            loader=loader,
        )
        return host, monitor_around(image, point, once)

    @property
    def artefacts(self) -> dict[str, Any]:
        return {"linux": self.digests | {"loader": self.loader.digest}}

    def firmware_settings(self, settings: Values) -> dict[str, int]:
        # A guest has the host's memory map, of which only what it touches gets frames.
        below = LINUX_BASE - MONITOR_BASE
        return {"linux.guests": 1, "memory.region": below + settings["memory.region"]}

    def blob_row(self, job: Job, program: Program, is_client: bool, place: Place) -> list[int]:
        packed = _input(self, program, job.point.effective)
        return place(self.loader.elf.flat_image()) + place(packed)
