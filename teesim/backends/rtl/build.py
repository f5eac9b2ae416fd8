"""The simulator: a core that Verilator has turned into C++, linked with the bench in sim/rtl/."""

import hashlib
import os
from pathlib import Path

from teesim.backends.rtl.core import core_named
from teesim.backends.rtl.installation import program, rtl_folder, verilator_version
from teesim.build import native, tools
from teesim.build.cache import Artefact, built, digests, sources
from teesim.common.sources import ROOT

_ADAPTER = "sim/rtl/core.cc"
_BORROWED = ("models/memory/dram.h", "firmware/common/layout.h", "firmware/include/teesim/marks.h")
_VERILATE = ["--cc", "--top-module", "top", "-O3", "--x-assign", "fast", "--x-initial", "fast"]
_VERILATE += ["--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--output-split", "0"]
_COMPILE = ["-std=c++20", "-fno-stack-protector", "-fcf-protection=none"]
_MAKE = ["OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O1", "VM_PARALLEL_BUILDS=1"]


def _build_model(name: str) -> Artefact:
    """One object, which a change to the bench or to the settings leaves as it is."""
    core = core_named(name)
    folder, wrapper = rtl_folder(core), f"sim/rtl/cores/{name}.sv"
    words = [*_VERILATE, "sim/rtl/signals.sv", *map(str, core.sources(folder)), wrapper]

    def make(target: Path) -> None:
        scratch = target.with_name("model")
        flags = " ".join([*_COMPILE, f"-I{ROOT}", f"-ffile-prefix-map={ROOT}=."])
        more = ["--exe", str(ROOT / _ADAPTER), "--Mdir", str(scratch), "-CFLAGS", flags]
        tools.run_tool([program("verilator"), *words, *more])
        # Its makefile links a program. With -r, that is an object.
        compiler = tools.host_compiler()
        link = [f"CXX={compiler}", f"LINK={compiler}", "LDFLAGS=-r -nostdlib", "LDLIBS="]
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        tools.run_tool([program("make"), jobs, "-f", "Vtop.mk", *_MAKE, *link], scratch)
        (scratch / "Vtop").rename(target)

    files = sources("sim/rtl/signals.*", _ADAPTER, wrapper, f"sim/rtl/cores/{name}/**/*.*")
    anywhere = [word.replace(str(folder), "").replace(f"{ROOT}/", "") for word in words]
    versions = (core.version, verilator_version(), tools.host_compiler_version())
    recipe = (anywhere, _COMPILE, _MAKE, versions)
    return built(f"{name}'s RTL", files, recipe, make, ".o")


def build_simulator(name: str) -> Artefact:
    model = _build_model(name)
    files = [each for each in sources("sim/common/*.cc", "sim/rtl/*.cc") if each != _ADAPTER]
    bench = native.unit("bench", files, *native.CPP20, "-O2")
    return native.link("test bench", [bench], [str(model.path), "-pthread"], "")


def bench_digest(name: str) -> str:
    """Of all that decides what the simulator does."""
    files = sources("sim/rtl/*.*", "sim/common/*.*", *_BORROWED)
    return hashlib.sha256(
        b"".join([_build_model(name).path.name.encode(), *digests(files)])
    ).hexdigest()
