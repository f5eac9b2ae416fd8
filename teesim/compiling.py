"""Compiles a workload's C sources: with musl, or with glibc if they use Debian's libraries."""

import os
import shlex
from pathlib import Path

from teesim.build import guest, tools
from teesim.build.cache import Artefact, cache_folder, sources
from teesim.debian import Packages
from teesim.errors import HostError, InputError
from teesim.sources import ROOT

GLIBC = ["-target", "riscv64-linux-gnu.2.41", "-mcpu=baseline_rv64", *guest.COMMON]
_SCRIPT = "workloads/common/program.ld"


def header_flags(packages: Packages) -> list[str]:
    """Some packages keep their headers beside their libraries."""
    return [f"-idirafter{packages.folder / 'usr' / name}" for name in ("include", "lib")]


def _headers(flags: list[str], file: str) -> list[str]:
    """Those that it includes, wherever they lie."""
    rule = tools.run_tool([*tools.zig_cc(), *flags, "-E", "-MM", file], cache_folder() / "zig")
    words = shlex.shlex(rule.partition(": ")[2].replace("\\\n", " ").replace("$$", "$"), posix=True)
    words.whitespace_split, words.quotes, words.commenters = True, "", ""
    return list(words)


def compile_program(
    name: str, files: list[str], libraries: list[Path], packages: Packages | None, shipped: bool
) -> Artefact:
    flags = [*GLIBC, *header_flags(packages)] if packages else guest.PROGRAM
    flags = [*flags, "-Ifirmware/include"]
    # By name, since a library without a soname would be recorded by its path here.
    linking = [flag for path in libraries for flag in (f"-L{path.parent}", f"-l:{path.name}")]
    linking.append(f"-Wl,-T,{_SCRIPT}")
    also = [_SCRIPT, *map(str, libraries)]
    if shipped:
        files = [os.path.relpath(file, ROOT.resolve()) for file in files]
        also += sources("workloads/**/*.h", "firmware/include/**/*.h")
        return guest.compile_guest(name, [*flags, *linking, "-std=c17"], files, also)

    # A warning is the user's own affair, and __FILE__ must not bring their path into a key.
    folder = os.path.commonpath([Path(file).parent for file in files])
    flags = [
        *(flag for flag in flags if flag not in guest.WARNINGS),
        f"-ffile-prefix-map={folder}=.",
    ]
    try:
        also += [header for file in files for header in _headers(flags, file)]
        return guest.compile_guest(name, [*flags, *linking], files, also)
    except HostError as error:
        raise InputError(f"sources: {error}") from None
