"""How C++ is compiled for this computer: what the back ends' builds share."""

from collections.abc import Sequence
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import Artefact, built, embeds_files
from teesim.build.plugins import KEEP_UNDEFINED, LENIENT, compiling, without_folders
from teesim.settings.kinds import CPP
from teesim.settings.plugins import Plugin

SHARED_HEADERS = ["models/**/*.h", "sim/common/*.h", "firmware/include/**/*.h"]


def write_unit(folder: Path, name: str, parts: list[str]) -> str:
    """As one translation unit, since the standard headers take most of a file's time.
    Clang's analyser looks into what a file includes only if that file is named so."""
    unit = folder / f"UnifiedSource-{name}.cc"
    unit.write_text("".join(f'#include "{file}" // NOLINT\n' for file in parts))
    return str(unit)


def build_library(plugin: Plugin, language: Sequence[str]) -> Artefact | None:
    """Its C++ files, if it has any, for a back end that is compiled with the flags `language`."""
    if not (files := plugin.ending_in(*CPP)):
        return None
    flags = [*language, "-Werror", *LENIENT, "-O2", "-shared", "-fPIC", "-fvisibility=hidden"]
    flags += ["-D_GLIBCXX_ASSERTIONS", "-Wl,--no-undefined", *KEEP_UNDEFINED]
    command = [tools.host_compiler(), *flags, *without_folders([plugin]), *files]

    def make(target: Path) -> None:
        tools.run_tool([*command, "-o", target])

    with compiling([plugin]):
        text = tools.run_tool([*command, "-E"])
        recipe = (flags, tools.host_compiler_version(), text)
        return built(plugin.name, [], recipe, make, always=embeds_files(text))
