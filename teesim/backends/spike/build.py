"""The simulator: models/ and sim/spike/, linked against the packaged libriscv."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import Artefact, built, sources
from teesim.build.declared.headers import machine_flags
from teesim.build.native import SHARED_HEADERS, write_unit

ADAPTER = "sim/spike/libriscv/spike.cc"
UNITS = {"sim": ["sim/common/*.cc", "sim/spike/**/*.cc"], "models": ["models/**/*.cc"]}
# libriscv was built with the old std::string.
LANGUAGE = ("-std=c++20", "-D_GLIBCXX_USE_CXX11_ABI=0", "-I.", "-Wall", "-Wextra")
OPTIMISE = ["-O2", "-ftree-vectorize", "-flto=auto", "-fno-stack-protector", "-fcf-protection=none"]
SANITISE = ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SANITISE += ["-D_GLIBCXX_ASSERTIONS"]


def flags_for(source: str) -> list[str]:
    """Only the adapter can see Spike."""
    spike = ["-isystem", str(tools.spike_folder() / "include"), "-fno-access-control"]
    return [*LANGUAGE, *machine_flags(), *(spike if source == ADAPTER else [])]


def simulator_sources() -> list[str]:
    return sources(*(pattern for patterns in UNITS.values() for pattern in patterns))


def write_units(folder: Path) -> list[str]:
    units = (
        write_unit(folder, name, [file for file in sources(*patterns) if file != ADAPTER])
        for name, patterns in UNITS.items()
    )
    return [*units, ADAPTER]


def build_simulator() -> Artefact:
    compiler, library = tools.host_compiler(), tools.spike_folder() / "lib"
    mode = SANITISE if os.environ.get("TEESIM_SANITISE") else OPTIMISE

    def make(target: Path) -> None:
        def compile_one(source: str) -> Path:
            output = target.with_name(f"{Path(source).stem}.o")
            seed = f"-frandom-seed={output.name}"  # the same sources then give the same binary
            tools.run_tool([compiler, *flags_for(source), *mode, seed, "-c", source, "-o", output])
            return output

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(compile_one, write_units(target.parent)))
        tools.run_tool([compiler, *mode, *objects, f"-L{library}", "-lriscv", "-o", target])

    headers = sources(*SHARED_HEADERS, "sim/spike/**/*.h")
    recipe = (LANGUAGE, machine_flags(), mode, tools.host_compiler_version(), tools.SPIKE_VERSION)
    return built("simulator", simulator_sources() + headers, recipe, make)
