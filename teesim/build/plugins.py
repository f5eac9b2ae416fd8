"""Users' own code: the hardware plug-ins that the simulator loads, and whose fault an error is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from teesim.build import gem5_plugin, tools
from teesim.build.cache import Artefact, built, sources
from teesim.build.simulator import LANGUAGE
from teesim.errors import HostError, InputError
from teesim.settings.kinds import CPP
from teesim.settings.plugins import Plugin

# Other warnings stay errors, since they are faults more often than not.
LENIENT = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-sign-compare"]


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
    flags += ["-D_GLIBCXX_ASSERTIONS", "-Wl,--no-undefined"]

    def make(target: Path) -> None:
        tools.run_tool([tools.host_compiler(), *flags, *files, "-o", target])

    recipe = (flags, tools.host_compiler_version())
    with compiling([plugin]):
        return built(plugin.name, [*plugin.ending_in(), *sources("models/*.h")], recipe, make)
