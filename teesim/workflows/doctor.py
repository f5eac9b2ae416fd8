"""Checks that this computer can build and run simulations."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from teesim.backends.gem5.installation import MEND, VARIABLE, find_gem5
from teesim.backends.gem5.support import DESIGNS
from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.build.debian import apt
from teesim.build.zig import run_zig
from teesim.common.errors import HostError

OLDEST_GCC = 11
OPTIONAL = {
    "mmdebstrap": f"fetches real workloads, and libc for dynamic programs ({apt.INSTALL})",
    "dtc": "stock Spike needs it, in tests and the benchmark (apt install device-tree-compiler)",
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


def _spike() -> str:
    return f"{tools.version('spike')} in {tools.spike_folder()}"


def _guest_compiler() -> str:
    clang = run_zig(["cc", "--version"]).splitlines()[0]
    return f"zig {tools.version('ziglang')}, {clang}"


def _cache() -> str:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()):
        return f"{cache_folder()} (TEESIM_CACHE moves it)"


def _gem5() -> str:
    gem5 = find_gem5()
    return f"{gem5.version} in {gem5.binary}; runs {DESIGNS} on its Minor, O3 and timing cores"


def examine() -> Iterator[Finding]:
    required: dict[str, Callable[[], str]] = {
        "g++": _host_compiler,
        "Spike": _spike,
        "RISC-V compiler": _guest_compiler,
        "build cache": _cache,
    }
    if os.environ.get(VARIABLE):
        required["gem5"] = _gem5
    for name, check in required.items():
        try:
            yield Finding(name, "ok", check())
        except (HostError, OSError) as error:
            yield Finding(name, "FAILED", str(error))
    if "gem5" not in required:
        yield Finding("gem5", "absent", f"optional: for backend=gem5, {MEND}")
    for program, use in OPTIONAL.items():
        path = shutil.which(program)
        yield Finding(program, "ok" if path else "absent", path or f"optional: {use}")
