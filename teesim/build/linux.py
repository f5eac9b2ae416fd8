"""What host=linux runs: the monitor on OpenSBI, Debian's kernel, and the launcher."""

import stat
from pathlib import Path

from teesim import debian
from teesim.build import guest
from teesim.build.cache import Artefact, sources
from teesim.build.opensbi import WRAPPED, build_opensbi
from teesim.linux.cpio import cpio

KERNEL_PACKAGE = "linux-image-riscv64"
_SHARED_WITH_BARE_MACHINE_MODE = ("context.c", "pmp.c", "dispatch.c")


def build_monitor_on_opensbi(tee: str, policy: str | None, placement: str) -> Artefact:
    files = sources("firmware/monitor/opensbi/*.[cS]", "firmware/monitor/board.c")
    files += [f"firmware/monitor/machine/{name}" for name in _SHARED_WITH_BARE_MACHINE_MODE]
    flags = ["-DOPENSBI", *(f"-Wl,--wrap={name}" for name in WRAPPED)]
    binding = guest.Binding(
        "firmware/monitor/opensbi/image.ld", [*files, str(build_opensbi().path)], flags
    )
    return guest.link_monitor("OpenSBI with monitor", binding, tee, policy, placement)


def fetch_kernel() -> tuple[Artefact, dict[str, str]]:
    """With the version of its package."""
    packages = debian.fetch([KERNEL_PACKAGE], dependencies=True)
    image = next(packages.folder.glob("boot/vmlinux-*"))
    return Artefact(image, image.read_bytes()), {KERNEL_PACKAGE: packages.versions[KERNEL_PACKAGE]}


def build_initramfs() -> Artefact:
    flags = [
        *guest.PROGRAM,
        "-std=gnu23",
        "-D_GNU_SOURCE",
        "-Ifirmware",
        "-Ifirmware/include",
        "-s",
    ]
    files = sources("firmware/host/linux/*.c", "firmware/common/boot_info.c")
    launcher = guest.compile_guest("launcher for Linux", flags, files, sources("firmware/**/*.h"))
    return Artefact(Path("initramfs"), cpio([("init", stat.S_IFREG | 0o755, launcher.content)]))
