"""What host=linux runs: the monitor on OpenSBI, Debian's kernel, and the launcher."""

import lzma
import stat
from pathlib import Path

from teesim.build import cross, debian, guest
from teesim.build.cache import Artefact, sources
from teesim.build.declared.headers import firmware_flags
from teesim.hosts.linux.cpio import cpio
from teesim.hosts.linux.opensbi import WRAPPED, build_opensbi

KERNEL_PACKAGE = "linux-image-riscv64"
_SHARED_WITH_BARE_MACHINE_MODE = (
    "context.c",
    "delegation.c",
    "misaligned.c",
    "unprivileged.S",
    "pmp.c",
    "dispatch.c",
)


def build_monitor_on_opensbi(tee: str, policy: str | None, placement: str) -> Artefact:
    files = sources("firmware/monitor/opensbi/*.[cS]", "firmware/monitor/board.c")
    files += [f"firmware/monitor/machine/{name}" for name in _SHARED_WITH_BARE_MACHINE_MODE]
    flags = [f"-Wl,--wrap={name}" for name in WRAPPED]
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


def _program(name: str, *patterns: str) -> Artefact:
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
    return _program("launcher for Linux", *common, *part)


def build_initramfs(with_kvm: bool) -> Artefact:
    init = _program("Linux's init", "firmware/host/linux/init/*.c", "firmware/host/linux/strings.c")
    entries = [("init", stat.S_IFREG | 0o755, init.content)]
    if with_kvm:
        module = next(
            _kernel_package().folder.glob("usr/lib/modules/*/kernel/arch/*/kvm/kvm.ko.xz")
        )
        entries.append(("kvm.ko", stat.S_IFREG | 0o644, lzma.decompress(module.read_bytes())))
    return Artefact(Path("initramfs"), cpio(entries))


def build_loader() -> Artefact:
    files = ["firmware/host/linux/guest/loader.c"]
    return cross.link_firmware("loader of Linux", "firmware/host/builtin/host.ld", files)
