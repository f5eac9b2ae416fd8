"""Users' own code: the hardware plug-ins that the simulator loads, and whose fault an error is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from teesim.backends.gem5 import build as gem5_plugin
from teesim.backends.spike.build import LANGUAGE
from teesim.build import tools
from teesim.build.cache import Artefact, built, embeds_files
from teesim.common.errors import HostError, InputError
from teesim.settings.kinds import CPP
from teesim.settings.plugins import Plugin

# Other warnings stay errors, since they are faults more often than not.
LENIENT = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-sign-compare", "-Wno-date-time"]
LENIENT += ["-Wno-null-dereference"]  # it says that the access is dropped, which is not so here
# An optimiser takes undefined behaviour for unreachable, and drops the code around it. With these,
# a null pointer or a division by zero traps where it is, and an endless loop stays one.
KEEP_UNDEFINED = ["-fno-delete-null-pointer-checks", "-fno-finite-loops"]
AS_WRITTEN = [*KEEP_UNDEFINED, "-fwrapv", "-fno-sanitize-merge"]
AS_WRITTEN += [f"-fsanitize{how}=integer-divide-by-zero,unreachable" for how in ("", "-trap")]


def without_folders(plugins: Sequence[Plugin]) -> list[str]:
    """So that __FILE__ is the same wherever a plug-in lies."""
    folders = (each.path if each.path.is_dir() else each.path.parent for each in plugins)
    return [f"-ffile-prefix-map={folder}/=" for folder in folders]


@contextmanager
def compiling(plugins: Sequence[Plugin]) -> Iterator[None]:
    """teesim's own code compiles, so with a user's beside it, a failure is in theirs."""
    try:
        yield
    except HostError as error:
        if not (own := [str(each) for each in plugins if each.is_users]):
            raise
        raise InputError(f"{', '.join(own)}: {error}") from None


def build_library(plugin: Plugin, backend: str = "spike") -> Artefact | None:
    """Its C++ files, if it has any. The simulator stays as it is."""
    if not (files := plugin.ending_in(*CPP)):
        return None
    language = gem5_plugin.LANGUAGE if backend == "gem5" else LANGUAGE
    flags = [*language, "-Werror", *LENIENT, "-O2", "-shared", "-fPIC", "-fvisibility=hidden"]
    flags += ["-D_GLIBCXX_ASSERTIONS", "-Wl,--no-undefined", *KEEP_UNDEFINED]
    command = [tools.host_compiler(), *flags, *without_folders([plugin]), *files]

    def make(target: Path) -> None:
        tools.run_tool([*command, "-o", target])

    with compiling([plugin]):
        text = tools.run_tool([*command, "-E"])
        recipe = (flags, tools.host_compiler_version(), text)
        return built(plugin.name, [], recipe, make, always=embeds_files(text))
