"""How code for the simulated machine is compiled. guest.py says which files make each image."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from teesim.build import tools, zig
from teesim.build.cache import Artefact, built, cached_text, sources
from teesim.build.declared.headers import firmware_flags
from teesim.build.plugins import LENIENT, compiling, embeds_files, without_folders
from teesim.build.units import Unit, compile_and_link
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
MUSL = ["-target", "riscv64-linux-musl", "-mcpu=baseline_rv64"]
PROGRAM = [*MUSL, "-static", *COMMON]

_LINE_TABLES = ["-Xclang", "-debug-info-kind=line-tables-only", "-Xclang", "-dwarf-version=4"]
_LINE_TABLES += ["-fno-sanitize-debug-trap-reasons"]  # which would take the place of a trap's line
_LIBRARY = ("firmware/common/*.c", "firmware/common/paging/*.c")
_OBJECTS = (".o", ".a")
_SCRIPT = "-Wl,-T,"
_FOR_LINKER = r"-Wl,.*|-pie|-static|-nostdlib|-s"
_FOR_ASSEMBLER = r"-D\w+_IMAGE=.*"  # names a file for .incbin


def _flags_for(file: str, flags: Sequence[str]) -> list[str]:
    """Only those that bear on it, so that images which differ in the others share its object."""
    unused = _FOR_LINKER if file.endswith(".S") else f"{_FOR_LINKER}|{_FOR_ASSEMBLER}"
    is_unused = re.compile(unused).fullmatch
    return [flag for flag in flags if not is_unused(flag)]


def unit(file: str, flags: Sequence[str]) -> Unit:
    return Unit(Path(file).name, [file], _flags_for(file, flags))


def _users_object(file: str, flags: Sequence[str], folder: Path) -> Artefact:
    """It is known by its preprocessed text, since nothing bounds where its headers may appear."""
    flags = _flags_for(file, flags)
    # For assembly, Zig adds flags that preprocessing does not use.
    text = zig.cc([*flags, "-Wno-unused-command-line-argument", "-E", file], folder)

    def make(target: Path) -> None:
        zig.cc([*flags, "-c", file, "-o", output := target.with_suffix(".o")], folder)
        output.rename(target)

    unlisted = embeds_files(text) or file.endswith(".s")  # the preprocessor skips a .s file
    recipe = (flags, tools.version("ziglang"), text)
    compiled = built(Path(file).name, [folder / file], recipe, make, ".o", True, unlisted)
    if unlisted:  # that entry will be replaced, perhaps while it is being linked
        content = compiled.content
        compiled = built(
            "object", [], compiled.digest, lambda to: to.write_bytes(content), ".o", True
        )
    read = re.findall(r'^# \d+ "([^<].*)"', text, re.MULTILINE)
    return replace(compiled, sources=tuple(folder / each for each in read))


def compile_guest(
    name: str,
    flags: Sequence[str],
    files: Sequence[str],
    *,
    libraries: Sequence[Path] = (),
    users: Sequence[str] = (),
    folder: Path = ROOT,
) -> Artefact:
    """Links the objects among `files`, and then the sources, in their order. `users` are those
    that are a user's own. Their paths are from `folder`."""
    objects = [str(folder / file) for file in files if file.endswith(_OBJECTS)]
    texts = [file for file in files if not file.endswith(_OBJECTS)]
    own = {file: _users_object(file, flags, folder) for file in texts if file in users}
    units = [unit(file, flags) for file in texts if file not in own]
    order = [str(own[file].path) if file in own else file for file in texts]
    scripts = [flag.removeprefix(_SCRIPT) for flag in flags if flag.startswith(_SCRIPT)]
    # By name, since a library without a soname would be recorded by its path here.
    linking = [flag for path in libraries for flag in (f"-L{path.parent}", f"-l:{path.name}")]

    def link(compiled: list[Path], target: Path) -> None:
        made = {each.files[0]: str(path) for each, path in zip(units, compiled, strict=True)}
        zig.link([*flags, *linking, *objects, *(made.get(each, each) for each in order)], target)

    inputs = [*objects, *scripts, *map(str, libraries), *(str(each.path) for each in own.values())]
    recipe = (flags, order, zig.NUMBERED.pattern)
    image = compile_and_link(name, zig.compiler(), units, link, recipe, inputs)
    read = {path for each in own.values() for path in each.sources}
    return replace(image, sources=tuple(sorted(read)))


def build_zig(source: str, machine: Sequence[str] = BARE) -> Path:
    """An object file, by default for firmware."""
    flags = [
        *machine,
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
    return str(cached_text("script", text))


def link_firmware(
    name: str, script: str, files: Sequence[str], *flags: str, plugins: Sequence[Plugin] = ()
) -> Artefact:
    """With the library that all firmware has. Some of the `files` may be those of `plugins`."""
    library = sorted(sources(*_LIBRARY), key=lambda file: Path(file).name)  # wherever each lies
    files = [*files, *library, str(build_zig("firmware/common/crypto/crypto.zig"))]
    if users := [plugin for plugin in plugins if plugin.is_users]:
        script = _keeping_line_tables(script)
        flags += (*LENIENT, *_LINE_TABLES, *without_folders(users))
    with compiling(plugins):
        return compile_guest(
            " ".join([name, *(plugin.name for plugin in plugins)]),
            [*FIRMWARE, *firmware_flags(), f"-Wl,-T,{script}", *flags],
            files,
            users=[file for plugin in users for file in plugin.ending_in(".c", ".S")],
        )
