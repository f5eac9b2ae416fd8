"""Linux as a guest, booted once and suspended, in the form that its loader reads.

It boots on the bare machine, which has RAM, a PLIC and a UART where a guest has them. So one image
serves every design and platform. firmware/host/linux/guest/machine.h describes that machine.
"""

import hashlib
import stat
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.build import debian
from teesim.build.cache import Artefact, built
from teesim.common.device_tree import CONTROLLER, WIDE, flattened, node
from teesim.common.errors import HostError
from teesim.common.layouts import (
    PLIC_BASE,
    UART_BASE,
    VIRTIO_DISK_BASE,
    VIRTIO_DISK_INTERRUPT,
    VIRTIO_NET_BASE,
    VIRTIO_NET_INTERRUPT,
)
from teesim.hosts.linux import build, layouts, saving
from teesim.hosts.linux.layouts import GUEST_DMA_SIZE, GUEST_RAM, GUEST_SHARED, HANDOVER_BASE
from teesim.jobs.device_tree import cpus_node
from teesim.jobs.images import PAGE
from teesim.jobs.job import Job
from teesim.jobs.simulation import Watch

KERNEL_BASE = GUEST_RAM + (2 << 20)
TREE_BASE = GUEST_RAM + (64 << 20)
INITRAMFS_BASE = TREE_BASE + PAGE * 16
LARGEST_PART = 256 << 10  # so that loading one keeps no hart from its host for long
SWIOTLB_SLOT = 2048
BOOTARGS = (
    f"quiet earlycon=uart8250,mmio,{UART_BASE:#x} keep_bootcon panic=-1",
    f"swiotlb={GUEST_DMA_SIZE // 2 // SWIOTLB_SLOT},force",
    "sysctl.vm.lowmem_reserve_ratio=1",  # keeps all but devices out of the shared half
    "cryptomgr.notests=1",  # or they would go on in a kernel thread, into the run
)
# Each after what it needs.
MODULES = (
    *("failover", "net_failover", "virtio_net", "virtio_blk"),
    *("crc32c_generic", "crc16", "mbcache", "jbd2", "ext4"),
)
MKE2FS_PACKAGES = ["e2fsprogs", "libext2fs2t64", "libcom-err2", "libblkid1", "libuuid1", "libc6"]
LIBRARIES = ("ext2fs.so.2", "e2p.so.2", "com_err.so.2", "blkid.so.1", "uuid.so.1", "c.so.6")


def without_hypervisor(isa: str) -> str:
    return isa.replace("rv64imafdch", "rv64imafdc")


def _mke2fs(packages: Path) -> list[tuple[str, int, bytes]]:
    libraries = packages / "usr/lib/riscv64-linux-gnu"
    files = {
        "usr/sbin/mke2fs": packages / "usr/sbin/mke2fs",
        "etc/mke2fs.conf": packages / "etc/mke2fs.conf",
        "lib/ld-linux-riscv64-lp64d.so.1": libraries / "ld-linux-riscv64-lp64d.so.1",
        **{f"lib/lib{name}": libraries / f"lib{name}" for name in LIBRARIES},
    }
    folders = [(name, stat.S_IFDIR | 0o755, b"") for name in ("usr", "usr/sbin", "etc", "lib")]
    return folders + [(name, stat.S_IFREG | 0o755, at.read_bytes()) for name, at in files.items()]


def build_initramfs() -> tuple[Artefact, dict[str, str]]:
    """With the versions of the packages in it, but for the kernel's."""
    own = (f"firmware/host/linux/{name}.c" for name in ("files", "processes", "strings", "system"))
    init = build.build_program("a guest's init", "firmware/host/linux/guest/init/*.c", *own)
    packages = debian.fetch(MKE2FS_PACKAGES)
    return build.initramfs_of(init, MODULES, _mke2fs(packages.folder)), dict(packages.versions)


def device_tree(settings: Mapping[str, Any], vcpus: int, initramfs: Artefact) -> bytes:
    plic, first_vcpu = 1, 2  # phandles
    contexts = [(first_vcpu + vcpu, number) for vcpu in range(vcpus) for number in (11, 9)]
    devices = {VIRTIO_DISK_BASE: VIRTIO_DISK_INTERRUPT, VIRTIO_NET_BASE: VIRTIO_NET_INTERRUPT}
    loader = layouts.GUEST_LOADER_SIZE
    banks = {GUEST_SHARED: GUEST_DMA_SIZE, GUEST_RAM + loader: settings["memory.region"] - loader}
    chosen = {
        "linux,initrd-start": [INITRAMFS_BASE],
        "linux,initrd-end": [INITRAMFS_BASE + len(initramfs.content)],
        "bootargs": " ".join(BOOTARGS),
    }
    controller = CONTROLLER | {
        "compatible": "riscv,plic0",
        "reg": [PLIC_BASE, 0x1000000],
        "interrupts-extended": tuple(cell for pair in contexts for cell in pair),
        "riscv,ndev": layouts.GUEST_INTERRUPT_SOURCES,
        "#address-cells": 0,
        "phandle": plic,
    }
    reach = {"dma-ranges": [GUEST_SHARED, GUEST_SHARED, GUEST_DMA_SIZE]}
    virtio = {"compatible": "virtio,mmio", "interrupt-parent": plic}
    cpus = {**settings, "harts": vcpus, "isa": without_hypervisor(settings["isa"])}
    return flattened(
        node(
            "/",
            WIDE | {"compatible": "teesim,guest", "model": "teesim guest"},
            node("chosen", chosen),
            cpus_node(cpus, first_vcpu),
            *(
                node(f"memory@{base:x}", {"device_type": "memory", "reg": [base, size]})
                for base, size in banks.items()
            ),
            node(
                "soc",
                WIDE | {"compatible": "simple-bus", "ranges": ()} | reach,
                node(f"plic@{PLIC_BASE:x}", controller),
                *(
                    node(f"virtio@{base:x}", virtio | {"reg": [base, PAGE], "interrupts": line})
                    for base, line in devices.items()
                ),
            ),
        )
    )


def _pages_in(saved: bytes) -> Iterator[tuple[int, bytes]]:
    for start in range(0, len(saved), 8 + PAGE):
        yield (
            int.from_bytes(saved[start : start + 8], "little"),
            saved[start + 8 : start + 8 + PAGE],
        )


def _as_saved(contents: Mapping[int, bytes]) -> bytes:
    return b"".join(
        (address + start).to_bytes(8, "little") + content[start : start + PAGE].ljust(PAGE, b"\0")
        for address, content in contents.items()
        for start in range(0, len(content), PAGE)
    )


def _for_loader(pages: dict[int, bytes]) -> bytes:
    handover = layouts.LinuxHandover.read(pages.pop(HANDOVER_BASE))
    if min(pages) < GUEST_RAM:
        raise HostError(f"Linux has put data of its own in the shared half, at {min(pages):#x}")
    parts: list[layouts.Part] = []
    for turn, address in enumerate(pages):
        if parts and parts[-1].address + parts[-1].size == address and address % LARGEST_PART:
            parts[-1].size += PAGE
        else:
            parts.append(layouts.Part(address, turn * PAGE, PAGE))
    for part in parts:
        part.offset += layouts.SavedGuest.SIZE + len(parts) * layouts.Part.SIZE
    header = layouts.SavedGuest(handover.resume_pc, handover.resume_argument, len(parts))
    return b"".join([bytes(header), *map(bytes, parts), *pages.values()])


def as_measured(image: bytes) -> bytes:
    """What the loader hashes, in the order in which it reads it."""
    first, size = layouts.SavedGuest.SIZE, layouts.Part.SIZE
    table = image[first : first + layouts.SavedGuest.read(image).parts * size]
    parts = layouts.Part.read_all(table)
    return image[:first] + b"".join(
        bytes(part) + image[part.offset : part.offset + part.size] for part in parts
    )


@dataclass(frozen=True)
class GuestImage:
    kernel: Artefact
    initramfs: Artefact
    tree: bytes
    ram: int

    @property
    def digest(self) -> str:
        parts = (self.kernel.digest.encode(), self.initramfs.digest.encode(), self.tree)
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def saved(self, machine: Job, watch: Watch | None) -> Artefact:
        """`machine` is a host's boot. Its firmware is made to wake into this kernel's start."""
        handover = layouts.LinuxHandover(layouts.SUSPENDED, KERNEL_BASE, TREE_BASE, 0, 0)
        contents = {
            HANDOVER_BASE: bytes(handover),
            KERNEL_BASE: self.kernel.content,
            TREE_BASE: self.tree,
            INITRAMFS_BASE: self.initramfs.content,
        }

        def make(target: Path) -> None:
            with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
                Path(scratch, "restored").write_bytes(_as_saved(contents))
                saved = saving.boot_and_save(machine, Path(scratch), GUEST_RAM + self.ram, watch)
                target.write_bytes(_for_loader(dict(_pages_in(saved.read_bytes()))))

        return built("Linux's saved guest", [], [machine.key, self.digest], make)
