"""How code for the simulated machine is compiled. guest.py says which files make each image."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from teesim.build import tools, zig
from teesim.build.cache import Artefact, built, embeds_files, sources
from teesim.build.declared.headers import firmware_flags
from teesim.build.plugins import LENIENT, compiling, without_folders
from teesim.common.sources import ROOT
from teesim.settings.plugins import Plugin

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
# Zig defines NDEBUG whenever it optimises.
COMMON = ["-O2", "-UNDEBUG", "-g0", "-fomit-frame-pointer", "-fno-stack-protector", *WARNINGS]
# Without floating point, so that firmware never disturbs a program's registers.
BARE = ["-target", "riscv64-freestanding-none", "-mcpu=generic_rv64+m+a+c+zicsr+zifencei"]
FIRMWARE = [
    *BARE,
    *("-std=gnu23", "-mcmodel=medany", "-ffreestanding", "-nostdlib", "-fno-unwind-tables"),
    *("-Ifirmware", "-Ifirmware/include", "-ffunction-sections", "-Wl,--gc-sections", *COMMON),
]
PROGRAM = ["-target", "riscv64-linux-musl", "-mcpu=baseline_rv64", "-static", *COMMON]

_LINE_TABLES = ["-Xclang", "-debug-info-kind=line-tables-only", "-Xclang", "-dwarf-version=4"]
_LINE_TABLES += ["-fno-sanitize-debug-trap-reasons"]  # which would take the place of a trap's line
_LIBRARY = "firmware/common/*.c"


def compile_guest(
    name: str,
    flags: Sequence[str],
    files: Sequence[str],
    also: Sequence[str] = (),
    users: Sequence[str] = (),
    folder: Path = ROOT,
) -> Artefact:
    """`also` are the other files that the result depends on. For those `files` that are the
    `users`, the preprocessor finds them. Paths are relative to `folder`."""
    text = "".join(zig.run_zig(["cc", *flags, "-E", file], folder) for file in users)
    artefact = built(
        name,
        [folder / file for file in (*files, *also)],
        (flags, tools.version("ziglang"), zig.NUMBERED.pattern, text),
        lambda target: zig.link([*flags, *files], target, folder),
        # The preprocessor skips a .s file.
        always=embeds_files(text) or any(file.endswith(".s") for file in users),
    )
    read = sorted(set(re.findall(r'^# \d+ "([^<].*)"', text, re.MULTILINE)))
    return replace(artefact, sources=tuple(folder / file for file in read))


def build_zig(source: str) -> Path:
    """An object file for firmware."""
    flags = [
        *BARE,
        "-mcmodel=medany",
        "-OReleaseFast",
        "-fPIE",
        "-fno-strip",
        "-fno-unwind-tables",
    ]
    flags += ["-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"]
    flags += ["-j1"]  # for the same object on any computer

    def make(target: Path) -> None:
        output = target.with_suffix(".o")
        zig.run_zig(["build-obj", source, *flags, f"-femit-bin={output}"])
        output.rename(target)

    # A user's may import or embed any file.
    recipe, is_users = (flags, tools.version("ziglang")), Path(source).is_absolute()
    return built(Path(source).stem, [source], recipe, make, ".o", always=is_users).path


def build_zig_library(source: str) -> Path:
    """The same for this computer, so that the harness uses the firmware's own cipher."""
    flags = ["-dynamic", "-OReleaseSmall", "-target", "x86_64-linux", "-mcpu=baseline"]

    def make(target: Path) -> None:
        zig.run_zig(["build-lib", source, *flags, f"-femit-bin={target}"])

    name = f"{Path(source).stem} library"
    return built(name, [source], (flags, tools.version("ziglang")), make, ".so").path


def _keeping_line_tables(script: str) -> str:
    """Of the C files, which link-time optimisation makes into one object."""
    sections = (f".debug_{name}" for name in ("abbrev", "info", "line", "str"))
    kept = "".join(f"{name} 0 : {{ *lto*({name}) }}\n" for name in sections)
    text = f"SECTIONS {{\n{kept}}}\n{(ROOT / script).read_text()}"
    return str(built("script", [], text, lambda path: path.write_text(text), quiet=True).path)


def link_firmware(
    name: str, script: str, files: Sequence[str], *flags: str, plugins: Sequence[Plugin] = ()
) -> Artefact:
    """With the library that all firmware has. Some of the `files` may be those of `plugins`."""
    files = [*files, *sources(_LIBRARY), str(build_zig("firmware/common/crypto.zig"))]
    if users := [plugin for plugin in plugins if plugin.is_users]:
        script = _keeping_line_tables(script)
        flags += (*LENIENT, *_LINE_TABLES, *without_folders(users))
    also = [script, *sources("firmware/**/*.h")]
    also += [file for plugin in plugins for file in plugin.ending_in()]
    with compiling(plugins):
        return compile_guest(
            " ".join([name, *(plugin.name for plugin in plugins)]),
            [*FIRMWARE, *firmware_flags(), f"-Wl,-T,{script}", *flags],
            files,
            also,
            [file for plugin in users for file in plugin.ending_in(".c", ".S")],
        )
