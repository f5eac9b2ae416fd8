"""Compiles a workload's C sources: with musl, or with glibc if they use Debian's libraries."""

import os
from pathlib import Path

from teesim.build import cross, tools
from teesim.build.cache import Artefact
from teesim.build.debian import Packages
from teesim.build.plugins import KEEP_UNDEFINED
from teesim.common.errors import HostError, InputError
from teesim.common.sources import ROOT
from teesim.settings.workloads import Command

GLIBC = ["-target", "riscv64-linux-gnu.2.41", "-mcpu=baseline_rv64", *cross.COMMON]
_SCRIPT = "-Wl,-T,workloads/common/program.ld"


def header_flags(packages: Packages) -> list[str]:
    """Some packages keep their headers beside their libraries."""
    folders = [f"-idirafter{packages.folder / 'usr' / name}" for name in ("include", "lib")]
    return [*folders, f"-ffile-prefix-map={packages.folder}="]


def _from(folder: Path, files: list[str]) -> list[str]:
    """So that __FILE__ brings no path of this computer into a program."""
    return [os.path.relpath(file, folder) for file in files]


def _target_flags(packages: Packages | None) -> list[str]:
    return [*GLIBC, *header_flags(packages)] if packages else cross.PROGRAM


def shipped_flags(packages: Packages | None) -> list[str]:
    return [*_target_flags(packages), "-Ifirmware/include", "-std=c17"]


def _users_flags(packages: Packages | None) -> list[str]:
    """A warning is the user's own affair."""
    flags = [flag for flag in _target_flags(packages) if flag not in cross.WARNINGS]
    flags += ["-Wno-date-time", *KEEP_UNDEFINED, f"-I{ROOT}/firmware/include"]
    return flags + [f"-ffile-prefix-map={top}/=" for top in (ROOT, Path(tools.zig()).parent)]


def compile_program(
    name: str, command: Command, libraries: list[Path], packages: Packages | None, shipped: bool
) -> Artefact:
    files, added = command.sources, command.comm_library
    common = [_SCRIPT, *(["-DCOMM_IN_LIBRARY", "-Ifirmware"] if added else [])]
    if shipped:
        flags, files = [*shipped_flags(packages), *common], _from(ROOT.resolve(), files)
        return cross.compile_guest(name, flags, [*files, *added], libraries=libraries)

    flags = [*_users_flags(packages), *common]
    folder = Path(os.path.commonpath([Path(file).parent for file in files]))
    files = [f"./{file}" if file[0] in "-@" else file for file in _from(folder, files)]
    try:
        return cross.compile_guest(
            name, flags, [*files, *added], libraries=libraries, users=files, folder=folder
        )
    except HostError as error:
        raise InputError(f"sources in {folder}: {error}") from None
