"""Debian's own OpenSBI, Linux and BusyBox for riscv64, fetched once into the build cache."""

import shutil
import stat
import subprocess
import tempfile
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


def _fetch(folder):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        options = ["--arch=riscv64", "--variant=extract", f"--include={PACKAGES}", "--quiet"]
        subprocess.run(["mmdebstrap", *options, "trixie", root], check=True)
        shutil.copy(root / "usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf", folder)
        shutil.copy(next(root.glob("boot/vmlinux-*")), folder / "kernel")
        shutil.copy(root / "usr/bin/busybox", folder)


def debian(scratch):
    """The initrd has /sh, /nproc and /poweroff."""
    folder = cache_folder() / "debian-trixie-riscv64"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "busybox").exists():
            _fetch(folder)
    shell = ("sh", stat.S_IFREG | 0o755, (folder / "busybox").read_bytes())
    links = [(name, stat.S_IFLNK | 0o777, b"sh") for name in ("nproc", "poweroff")]
    (scratch / "initrd").write_bytes(cpio([shell, *links]))
    return Debian(folder / "fw_jump.elf", folder / "kernel", scratch / "initrd")
