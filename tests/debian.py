"""Debian's own OpenSBI, Linux and BusyBox for riscv64, fetched once into the build cache."""

import stat
from dataclasses import dataclass
from pathlib import Path

from teesim.debian import fetch

PACKAGES = ["linux-image-riscv64", "opensbi", "busybox-static"]


@dataclass(frozen=True)
class Debian:
    opensbi: Path
    kernel: Path
    initrd: Path


def cpio(entries):
    """An archive in the format that Linux unpacks, from (name, mode, content)."""
    archive = b""
    for number, (name, mode, content) in enumerate([*entries, ("TRAILER!!!", 0, b"")]):
        fields = [number, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0]
        for part in (
            f"070701{''.join(f'{each:08x}' for each in fields)}{name}\0".encode(),
            content,
        ):
            archive += part + bytes(-len(part) % 4)
    return archive


def debian(scratch):
    """The initrd has /sh, /nproc and /poweroff."""
    root = fetch(PACKAGES, dependencies=True).folder
    shell = ("sh", stat.S_IFREG | 0o755, (root / "usr/bin/busybox").read_bytes())
    links = [(name, stat.S_IFLNK | 0o777, b"sh") for name in ("nproc", "poweroff")]
    (scratch / "initrd").write_bytes(cpio([shell, *links]))
    opensbi = root / "usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf"
    return Debian(opensbi, next(root.glob("boot/vmlinux-*")), scratch / "initrd")
