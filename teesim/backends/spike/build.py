"""The simulator: models/ and sim/spike/, linked against the packaged libriscv."""

import os
from collections.abc import Sequence

from teesim.build import native, tools
from teesim.build.cache import Artefact, sources
from teesim.build.units import Unit

# libriscv was built with the old std::string.
LANGUAGE = (*native.CPP20, "-D_GLIBCXX_USE_CXX11_ABI=0")
OPTIMISE = ["-O2", "-ftree-vectorize", "-flto=auto", "-fno-stack-protector", "-fcf-protection=none"]
SANITISE = ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SANITISE += ["-D_GLIBCXX_ASSERTIONS"]
_ADAPTER = "sim/spike/libriscv/*.cc"


def _mode() -> list[str]:
    return SANITISE if os.environ.get("TEESIM_SANITISE") else OPTIMISE


def _unit(name: str, files: Sequence[str], *flags: str) -> Unit:
    return native.unit(name, files, *LANGUAGE, *_mode(), *flags)


def _models() -> Unit:
    return _unit("models", sources(native.MODELS))


def adapter_flags() -> list[str]:
    """Only the adapter can see Spike."""
    headers = tools.spike_folder() / "include"
    return ["-isystem", str(headers), f"-ffile-prefix-map={headers}/=", "-fno-access-control"]


def build_simulator() -> Artefact:
    adapter = _unit("libriscv", sources(_ADAPTER), *adapter_flags())
    rest = [
        each for each in sources(native.COMMON, "sim/spike/**/*.cc") if each not in adapter.files
    ]
    units = [_unit("sim", rest), _models(), adapter]  # the slowest first
    flags = [*_mode(), f"-L{tools.spike_folder() / 'lib'}", "-lriscv"]
    return native.link("simulator", units, flags, tools.SPIKE_VERSION)


def build_with_models(name: str, files: Sequence[str]) -> Artefact:
    """A program of these files and the simulator's own object of models/, such as a test."""
    return native.link(name, [_unit(name, files), _models()], _mode(), tools.SPIKE_VERSION)
