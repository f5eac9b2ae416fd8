"""Debian's own OpenSBI, Linux and BusyBox for riscv64, fetched once into the build cache."""

import stat
from dataclasses import dataclass
from pathlib import Path

from teesim.build.debian import fetch
from teesim.hosts.linux.build import fetch_kernel
from teesim.hosts.linux.cpio import cpio

PACKAGES = ["opensbi", "busybox-static"]


@dataclass(frozen=True)
class Debian:
    opensbi: Path
    kernel: Path
    initrd: Path


def debian(scratch):
    """The initrd has /sh, /nproc and /poweroff."""
    root = fetch(PACKAGES).folder
    shell = ("sh", stat.S_IFREG | 0o755, (root / "usr/bin/busybox").read_bytes())
    links = [(name, stat.S_IFLNK | 0o777, b"sh") for name in ("nproc", "poweroff")]
    (scratch / "initrd").write_bytes(cpio([shell, *links]))
    opensbi = root / "usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf"
    return Debian(opensbi, fetch_kernel()[0].path, scratch / "initrd")
