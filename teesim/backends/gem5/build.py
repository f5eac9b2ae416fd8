"""The plug-in that puts models/ into the user's gem5."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teesim.backends.gem5.installation import Gem5
from teesim.build import tools
from teesim.build.cache import Artefact, built, sources
from teesim.build.declared.headers import machine_flags
from teesim.build.native import SHARED_HEADERS, write_unit

# Unlike libriscv, gem5 has today's std::string.
LANGUAGE = ("-std=c++20", "-I.", "-Wall", "-Wextra")
# Variables stay visible, since each of gem5's inline ones must be the one in its binary.
OPTIMISE = ["-O1", "-fPIC", "-fno-semantic-interposition", "-fvisibility-inlines-hidden"]


def adapter_flags(gem5: Gem5) -> list[str]:
    return [*LANGUAGE, *machine_flags(), *gem5.flags, "-fno-access-control"]


def _mended_units(gem5: Gem5, folder: Path) -> str:
    """One of gem5's headers names a constructor as C++20 forbids. We read a copy in its place."""
    header = (gem5.top / "src/base/stats/units.hh").read_text(encoding="utf-8")
    (copy := folder / "units.hh").write_text(header.replace("Rate<T1,T2>(", "Rate("), "utf-8")
    return f"-include{copy}"


def build_plugin(gem5: Gem5) -> Artefact:
    compiler = tools.host_compiler()
    models, adapter = sources("models/**/*.cc", "sim/common/*.cc"), sources("sim/gem5/*.cc")

    def make(target: Path) -> None:
        def compile_unit(name: str, parts: list[str], flags: list[str]) -> Path:
            unit, output = write_unit(target.parent, name, parts), target.with_name(f"{name}.o")
            tools.run_tool([compiler, *flags, *OPTIMISE, "-c", unit, "-o", output])
            return output

        flags = [*adapter_flags(gem5), _mended_units(gem5, target.parent)]
        with ThreadPoolExecutor() as pool:
            units = [("models", models, [*LANGUAGE, *machine_flags()]), ("gem5", adapter, flags)]
            objects = list(pool.map(lambda unit: compile_unit(*unit), units))
        tools.run_tool([compiler, "-shared", *objects, "-o", target])

    headers = sources(*SHARED_HEADERS, "sim/gem5/*.h", "firmware/common/layout.h")
    recipe = (
        LANGUAGE,
        machine_flags(),
        OPTIMISE,
        gem5.flags,
        gem5.digest,
        tools.host_compiler_version(),
    )
    return built("gem5 plug-in", models + adapter + headers, recipe, make)
