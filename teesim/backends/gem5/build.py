"""The plug-in that puts models/ into the user's gem5."""

from teesim.backends.gem5.installation import Gem5
from teesim.build import native
from teesim.build.cache import Artefact, cached_text, sources
from teesim.build.tools import ToolError
from teesim.common.errors import HostError

# Unlike libriscv, gem5 has today's std::string.
LANGUAGE = native.CPP20
# Variables stay visible, since each of gem5's inline ones must be the one in its binary.
OPTIMISE = ["-O1", "-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden"]
MACHINE = (native.COMMON, "sim/gem5/*.cc")  # with the models, all that needs no gem5


def _mended_units(gem5: Gem5) -> str:
    """One of gem5's headers names a constructor as C++20 forbids. We read a copy in its place."""
    header = (gem5.top / "src/base/stats/units.hh").read_text(encoding="utf-8")
    return f"-include{cached_text('units', header.replace('Rate<T1,T2>(', 'Rate('), '.hh')}"


def build_plugin(gem5: Gem5) -> Artefact:
    flags = [*LANGUAGE, *OPTIMISE]
    inside = [*gem5.flags, "-fno-access-control", "-fmax-errors=3", _mended_units(gem5)]
    units = [
        native.unit("adapter", sources("sim/gem5/adapter/*.cc"), *flags, *inside),
        native.unit("machine", sources(*MACHINE), *flags),
        native.unit("models", sources(native.MODELS), *flags),
    ]
    try:
        return native.link("gem5 plug-in", units, ["-shared"], gem5.digest)
    except ToolError as error:
        raise HostError(f"the plug-in does not build for gem5 {gem5.version}: {error}") from None
