"""The compilers and the packaged Spike."""

import functools
import importlib.metadata
import os
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from teesim.common.errors import HostError
from teesim.common.sources import ROOT

SPIKE_VERSION = "0.0.5.dev20"
# What a tool needs to start. Others, such as CPATH, would change what it builds.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "HOME", "TMPDIR")


class ToolError(HostError):
    """A tool ran, and refused its input."""


def _packaged(package: str, path: str) -> Path:
    try:
        return Path(str(importlib.metadata.distribution(package).locate_file(path)))
    except importlib.metadata.PackageNotFoundError:
        raise HostError(f"the package {package} is missing; install teesim again") from None


@functools.cache
def version(package: str) -> str:
    return importlib.metadata.version(package)


def versions() -> dict[str, str]:
    """Of the Python packages on which a result depends."""
    return {package: version(package) for package in ("teesim", "spike", "ziglang")}


def check_system() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise HostError(
            f"simulating needs Linux on x86-64, and this is {platform.system()} on "
            f"{platform.machine()}; use a virtual machine or a container of that kind"
        )


@functools.cache
def spike_folder() -> Path:
    """The folder that holds Spike's bin/, lib/ and include/."""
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


def host_compiler() -> str:
    if path := shutil.which("g++"):
        return path
    raise HostError("g++ is missing; install it (on Debian or Ubuntu: apt install g++)")


def host_compiler_version() -> str:
    return run_tool([host_compiler(), "-dumpfullversion"]).strip()


def run_tool(
    command: Sequence[str | Path], folder: Path = ROOT, variables: Mapping[str, object] = {}
) -> str:
    """With paths that are relative to `folder`, none of this computer's gets into an image."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {"LC_ALL": "C", "SOURCE_DATE_EPOCH": "0"}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, umask=0o022)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise ToolError(f"{Path(command[0]).name} failed:\n{complaint}")
    return os.fsdecode(done.stdout)
