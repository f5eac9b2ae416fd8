"""The compilers and the packaged Spike."""

import functools
import importlib.metadata
import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from teesim.errors import HostError
from teesim.sources import ROOT

SPIKE_VERSION = "0.0.5.dev20"


def _packaged(package: str, path: str) -> Path:
    try:
        return Path(str(importlib.metadata.distribution(package).locate_file(path)))
    except importlib.metadata.PackageNotFoundError:
        raise HostError(f"the package {package} is missing; install teesim again") from None


@functools.cache
def version(package: str) -> str:
    return importlib.metadata.version(package)


def check_system() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise HostError(
            f"simulating needs Linux on x86-64, and this is {platform.system()} on "
            f"{platform.machine()}; use a virtual machine or a container of that kind"
        )


@functools.cache
def spike_folder() -> Path:
    """Holds Spike's bin/, lib/ and include/."""
    check_system()
    folder = _packaged("spike", "riscv/data")
    if version("spike") != SPIKE_VERSION:
        raise HostError(
            f"teesim depends on the internals of Spike {SPIKE_VERSION}, but {version('spike')} is "
            f"installed; run `pip install spike=={SPIKE_VERSION}`"
        )
    return folder


def zig() -> str:
    return str(_packaged("ziglang", "ziglang/zig"))


def zig_cc() -> list[str]:
    return [zig(), "cc"]


def host_compiler() -> str:
    if path := shutil.which("g++"):
        return path
    raise HostError("g++ is missing; install it (on Debian or Ubuntu: apt install g++)")


def host_compiler_version() -> str:
    return run_tool([host_compiler(), "-dumpfullversion"]).strip()


def run_tool(command: Sequence[str | Path], zig_cache: Path | None = None) -> str:
    """Runs from the top of the sources, so that no path of this computer gets into an image."""
    environment = dict(os.environ)
    if zig_cache:
        environment |= {
            "ZIG_GLOBAL_CACHE_DIR": str(zig_cache),
            "ZIG_LOCAL_CACHE_DIR": str(zig_cache),
        }
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise HostError(f"{Path(command[0]).name} failed:\n{done.stderr.strip()}")
    return done.stdout
