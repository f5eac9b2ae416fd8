"""The user's own build of gem5, which is only ever read."""

import functools
import hashlib
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from teesim.build.cache import built
from teesim.common.errors import HostError
from teesim.jobs.backend import NotInstalledError

VARIABLE = "TEESIM_GEM5"
MEND = (
    f"set {VARIABLE} to a RISC-V gem5, 24.0 or later, in its build tree, as in build/RISCV/gem5.opt"
)
# What each variant of the binary was compiled with, which its headers depend on.
MACROS = {
    ".fast": ["-DNDEBUG", "-DTRACING_ON=0"],
    ".opt": ["-DTRACING_ON=1"],
    ".debug": ["-DGEM5_DEBUG", "-DTRACING_ON=1"],
}
# Those of system.py's classes that a build may leave out.
NEEDED = [f"Riscv{core}CPU" for core in ("AtomicSimple", "TimingSimple", "Minor", "O3")]
NEEDED += ["Cache", "IsaFake", "PortTerminator", "SimpleMemDelay", "StubWorkload"]
_PROBE = """
import json, sysconfig, _m5.core
from m5 import objects
names = dir(objects)
if "RiscvISA" in names:
    names += [*objects.OpClass.vals, *objects.RiscvISA._params.keys()]
facts = [_m5.core.gem5Version, names, sysconfig.get_path("include")]
open("facts.json", "w").write(json.dumps(facts))
"""


@dataclass(frozen=True)
class Gem5:
    binary: Path
    version: str
    digest: str
    python_headers: Path  # of the Python that it embeds
    names: frozenset[str]  # of its classes, its classes of operation and its ISA's parameters

    @property
    def top(self) -> Path:
        return self.binary.parents[2]

    @property
    def flags(self) -> list[str]:
        """For compiling against it."""
        build, top = self.binary.parent, self.top
        folders = [build, top / "src", top / "include", top / "ext", top / "ext/pybind11/include"]
        folders += [top / "ext/softfloat", self.python_headers]
        return [*MACROS[self.binary.suffix], *(f"-isystem{each}" for each in folders)]


def _ask(binary: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        script, answer = Path(scratch, "probe.py"), Path(scratch, "facts.json")
        script.write_text(_PROBE)
        try:
            done = subprocess.run(
                [binary, script],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=120,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise HostError(f"{binary} does not run ({error}); {MEND}") from None
        if not answer.exists():
            why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise HostError(
                f"{binary} does not run as gem5 does ({why or 'it says nothing'}); {MEND}"
            )
        with binary.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        target.write_text(json.dumps([*json.loads(answer.read_text()), digest]))


def find_gem5() -> Gem5:
    if not (named := os.environ.get(VARIABLE)):
        raise NotInstalledError(f"backend=gem5 needs a gem5 of your own; {MEND}")
    binary = Path(named).expanduser().resolve()
    if not binary.is_file() or binary.suffix not in MACROS:
        raise HostError(f"{named} is no gem5.fast, gem5.opt or gem5.debug; {MEND}")
    for part in ("params", "../../src/sim/sim_object.hh", "../../ext/pybind11/include"):
        if not (path := (binary.parent / part).resolve()).exists():
            raise HostError(f"{binary} lies apart from its sources: there is no {path}; {MEND}")
    status = binary.stat()
    identity = (str(binary), status.st_size, status.st_mtime_ns, _PROBE)
    facts = built("gem5 facts", [], identity, functools.partial(_ask, binary), quiet=True)
    version, names, headers, digest = json.loads(facts.content)
    if "RiscvISA" not in names:
        raise HostError(f"{binary} is gem5 {version} without RISC-V; {MEND}")
    if missing := [each for each in NEEDED if each not in names]:
        raise HostError(f"{binary} is gem5 {version} without {', '.join(missing)}; {MEND}")
    if not Path(headers, "Python.h").exists():
        raise HostError(f"gem5's Python has no headers in {headers}; apt install python3-dev")
    return Gem5(binary, version, digest, Path(headers), frozenset(names))
