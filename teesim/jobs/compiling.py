"""Compiles a workload's C sources: with musl, or with glibc if they use Debian's libraries."""

import os
from pathlib import Path

from teesim.build import cross, tools
from teesim.build.cache import Artefact, sources
from teesim.build.debian import Packages
from teesim.build.plugins import KEEP_UNDEFINED
from teesim.common.errors import HostError, InputError
from teesim.common.sources import ROOT

GLIBC = ["-target", "riscv64-linux-gnu.2.41", "-mcpu=baseline_rv64", *cross.COMMON]
_SCRIPT = "workloads/common/program.ld"


def header_flags(packages: Packages) -> list[str]:
    """Some packages keep their headers beside their libraries."""
    folders = [f"-idirafter{packages.folder / 'usr' / name}" for name in ("include", "lib")]
    return [*folders, f"-ffile-prefix-map={packages.folder}="]


def _from(folder: Path, files: list[str]) -> list[str]:
    """So that __FILE__ brings no path of this computer into a program."""
    return [os.path.relpath(file, folder) for file in files]


def compile_program(
    name: str, files: list[str], libraries: list[Path], packages: Packages | None, shipped: bool
) -> Artefact:
    flags = [*GLIBC, *header_flags(packages)] if packages else cross.PROGRAM
    # By name, since a library without a soname would be recorded by its path here.
    linking = [flag for path in libraries for flag in (f"-L{path.parent}", f"-l:{path.name}")]
    also = [str(ROOT / _SCRIPT), *map(str, libraries)]
    if shipped:
        flags = [*flags, "-Ifirmware/include", *linking, f"-Wl,-T,{_SCRIPT}", "-std=c17"]
        also += sources("workloads/**/*.h", "firmware/include/**/*.h")
        return cross.compile_guest(name, flags, _from(ROOT.resolve(), files), also)

    # A warning is the user's own affair.
    flags = [
        *(flag for flag in flags if flag not in cross.WARNINGS),
        "-Wno-date-time",
        *KEEP_UNDEFINED,
    ]
    flags += [f"-I{ROOT}/firmware/include", *linking, "-T", str(ROOT / _SCRIPT)]
    flags += [f"-ffile-prefix-map={top}/=" for top in (ROOT, Path(tools.zig()).parent)]
    folder = Path(os.path.commonpath([Path(file).parent for file in files]))
    files = [f"./{file}" if file[0] in "-@" else file for file in _from(folder, files)]
    try:
        return cross.compile_guest(name, flags, files, also, files, folder)
    except HostError as error:
        raise InputError(f"sources in {folder}: {error}") from None
