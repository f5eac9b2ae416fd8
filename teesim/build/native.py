"""How C++ is compiled for this computer: what the back ends' builds share."""

from collections.abc import Sequence
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import Artefact, built
from teesim.build.declared.headers import machine_flags
from teesim.build.plugins import KEEP_UNDEFINED, LENIENT, compiling, embeds_files, without_folders
from teesim.build.units import Compiler, Unit, compile_and_link
from teesim.common.sources import ROOT
from teesim.settings.kinds import CPP
from teesim.settings.plugins import Plugin

CPP20 = ("-std=c++20", "-I.", "-Wall", "-Wextra")
MODELS, COMMON = "models/**/*.cc", "sim/common/**/*.cc"


def unit(name: str, files: Sequence[str], *flags: str) -> Unit:
    """Many files make one unit, since the standard headers take most of a single file's time."""
    seed = f"-frandom-seed={name}"  # the same sources then give the same binary
    return Unit(name, files, [*flags, *machine_flags(), seed])


def link(name: str, units: Sequence[Unit], flags: Sequence[str], against: str) -> Artefact:
    """Every object is linked, so that a model can register itself from its own file.
    `against` is the version of all that the units include with -isystem."""
    command = tools.host_compiler()
    compiler = Compiler(
        f"{tools.host_compiler_version()} {against}",
        lambda words: tools.run_tool([command, *words]),
    )

    def link_objects(objects: list[Path], target: Path) -> None:
        compiler.run([*objects, *flags, "-o", target])

    return compile_and_link(name, compiler, units, link_objects, flags)


def library_flags(language: Sequence[str]) -> list[str]:
    """For a plug-in. Its line tables say where it has crashed."""
    flags = [*language, *machine_flags(), "-Werror", *LENIENT, "-O2", "-g1", "-fPIC"]
    return [*flags, "-fvisibility=hidden", "-D_GLIBCXX_ASSERTIONS", *KEEP_UNDEFINED]


def build_library(plugin: Plugin, language: Sequence[str]) -> Artefact | None:
    """Its C++ files, if it has any, for a back end that is compiled with the flags `language`."""
    if not (files := plugin.ending_in(*CPP)):
        return None
    flags = [*library_flags(language), "-shared", "-Wl,--no-undefined"]
    folders = [f"-ffile-prefix-map={ROOT}=.", *without_folders([plugin])]
    command = [tools.host_compiler(), *flags, *folders, *files]

    def make(target: Path) -> None:
        tools.run_tool([*command, "-o", target])

    with compiling([plugin]):
        text = tools.run_tool([*command, "-E", "-fno-working-directory"])
        recipe = (flags, tools.host_compiler_version(), text)
        return built(plugin.name, [], recipe, make, always=embeds_files(text))
