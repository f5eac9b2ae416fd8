"""Debian's own OpenSBI, Linux and BusyBox for riscv64, fetched once into the build cache."""

import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from teesim.build.cache import cache_folder

PACKAGES = "base-files,busybox-static,opensbi,linux-image-riscv64"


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


def debian():
    folder = cache_folder() / "debian-riscv64"
    folder.mkdir(parents=True, exist_ok=True)
    root, initrd = folder / "root", folder / "initrd"
    with FileLock(folder / "lock"):
        if not initrd.exists():
            options = ["--arch=riscv64", "--variant=extract", f"--include={PACKAGES}", "--quiet"]
            subprocess.run(
                ["mmdebstrap", *options, "--skip=check/empty", "trixie", root], check=True
            )
            busybox = (root / "usr/bin/busybox").read_bytes()
            initrd.write_bytes(cpio([("sh", stat.S_IFREG | 0o755, busybox)]))
    opensbi = root / "usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf"
    return Debian(opensbi, next(root.glob("boot/vmlinux-*")), initrd)
