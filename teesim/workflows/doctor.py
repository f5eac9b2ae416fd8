"""`doctor`: checks that this computer can build and run simulations."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.build.debian import apt
from teesim.build.zig import run_zig
from teesim.common.errors import HostError
from teesim.jobs.backend import NotInstalledError, backend_of
from teesim.settings.declarations import OWN_SETTINGS

OLDEST_GCC = 11
OPTIONAL = {
    "mmdebstrap": f"fetches real workloads, and libc for dynamic programs ({apt.INSTALL})",
    "dtc": "tests and the benchmark need it (apt install device-tree-compiler)",
    "qemu-system-riscv64": "tests boot the firmware on it (apt install qemu-system-misc)",
    "riscv64-linux-gnu-gcc": "for tests of glibc programs (apt install gcc-riscv64-linux-gnu)",
}


@dataclass(frozen=True)
class Finding:
    name: str
    state: str  # ok, FAILED, or absent for what is optional
    detail: str


def _host_compiler() -> str:
    version = tools.host_compiler_version()
    if int(version.partition(".")[0]) < OLDEST_GCC:
        raise HostError(f"g++ {version} is too old; install version {OLDEST_GCC} or later")
    return version


def _guest_compiler() -> str:
    clang = run_zig(["cc", "--version"]).splitlines()[0]
    return f"zig {tools.version('ziglang')}, {clang}"


def _cache() -> str:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()):
        return f"{cache_folder()} (TEESIM_CACHE moves it)"


def examine() -> Iterator[Finding]:
    backends = [backend_of({"backend": name}) for name in OWN_SETTINGS["backend"]]
    checks: dict[str, Callable[[], str]] = {
        "g++": _host_compiler,
        **{each.title: each.installation for each in backends},
        "RISC-V compiler": _guest_compiler,
        "build cache": _cache,
    }
    for name, check in checks.items():
        try:
            yield Finding(name, "ok", check())
        except NotInstalledError as error:
            yield Finding(name, "absent", f"optional: {error}")
        except (HostError, OSError) as error:
            yield Finding(name, "FAILED", str(error))
    for program, use in OPTIONAL.items():
        path = shutil.which(program)
        yield Finding(program, "ok" if path else "absent", path or f"optional: {use}")
