"""What host=linux runs: the monitor on OpenSBI, Debian's kernel, and the launcher."""

import lzma
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from teesim.build import cross, debian, guest
from teesim.build.cache import Artefact, sources
from teesim.build.declared.headers import firmware_flags
from teesim.hosts.linux.cpio import cpio
from teesim.hosts.linux.opensbi import WRAPPED, build_opensbi

KERNEL_PACKAGE = "linux-image-riscv64"
# Those of a host with the H extension, each after what it needs.
HYPERVISORS_MODULES = ("kvm", "tun", "virtio_blk")
_SHARED_WITH_BARE_MACHINE_MODE = (
    "context.c",
    "delegation.c",
    "misaligned.c",
    "unprivileged.S",
    "pmp.c",
    "quirks.c",
    "dispatch.c",
)


def build_monitor_on_opensbi(
    tee: str, policy: str | None, placement: str, *defines: str
) -> Artefact:
    files = sources("firmware/monitor/opensbi/*.[cS]", "firmware/monitor/board.c")
    files += [f"firmware/monitor/machine/{name}" for name in _SHARED_WITH_BARE_MACHINE_MODE]
    flags = [f"-Wl,--wrap={name}" for name in WRAPPED] + list(defines)
    binding = guest.Binding(
        "firmware/monitor/opensbi/image.ld", [*files, str(build_opensbi().path)], flags
    )
    return guest.link_monitor("OpenSBI with monitor", binding, tee, policy, placement)


def why_no_linux() -> str | None:
    """What this computer lacks to fetch it. Nothing is fetched."""
    return debian.why_unavailable([KERNEL_PACKAGE], dependencies=True)


def _kernel_package() -> debian.Packages:
    return debian.fetch([KERNEL_PACKAGE], dependencies=True)


def fetch_kernel() -> tuple[Artefact, dict[str, str]]:
    """With the version of its package."""
    packages = _kernel_package()
    image = next(packages.folder.glob("boot/vmlinux-*"))
    return Artefact(image, image.read_bytes()), {KERNEL_PACKAGE: packages.versions[KERNEL_PACKAGE]}


def build_program(name: str, *patterns: str) -> Artefact:
    flags = [
        *cross.PROGRAM,
        "-std=gnu23",
        "-D_GNU_SOURCE",
        "-Ifirmware",
        "-Ifirmware/include",
        *firmware_flags(),
        "-s",
    ]
    return cross.compile_guest(name, flags, sources(*patterns, "firmware/common/boot_info.c"))


def launcher_part(design: str | None) -> list[str]:
    """What a built-in design adds to the launcher; see firmware/host/linux/design.h."""
    return sources(f"firmware/host/designs/{design}/linux/*.[cS]") if design else []


def build_launcher(*part: str) -> Artefact:
    common = ("firmware/host/linux/*.c", "firmware/common/settings.c")
    return build_program("launcher for Linux", *common, *part)


def _modules(folder: str, names: Sequence[str]) -> Iterator[tuple[str, int, bytes]]:
    """As firmware/host/linux/modules.h loads them."""
    listed = next(_kernel_package().folder.glob("usr/lib/modules/*/modules.order"))
    paths = {Path(line).stem: listed.parent / f"{line}.xz" for line in listed.read_text().split()}
    yield folder, stat.S_IFDIR | 0o755, b""
    for turn, name in enumerate(names):
        content = lzma.decompress(paths[name].read_bytes())
        yield f"{folder}/{turn:02}-{name}.ko", stat.S_IFREG | 0o644, content


def initramfs_of(
    init: Artefact, modules: Sequence[str], more: Sequence[tuple[str, int, bytes]] = ()
) -> Artefact:
    """With any modules comes the one that finds virtio's devices."""
    entries = [("init", stat.S_IFREG | 0o755, init.content), *more]
    if modules:
        entries += [*_modules("modules", modules), *_modules("late-modules", ["virtio_mmio"])]
    return Artefact(Path("initramfs"), cpio(entries))


def build_initramfs(with_kvm: bool) -> Artefact:
    files = ("firmware/host/linux/init/*.c", "firmware/host/linux/strings.c")
    init = build_program("Linux's init", *files)
    return initramfs_of(init, HYPERVISORS_MODULES if with_kvm else ())
