"""Writes compile_commands.json, from the flags with which teesim's own builds compile each file.

It asks for a small job under each design, host and back end, and for the audit's, and notes the
units of those builds.
"""

import functools
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from teesim.backends.spike import build as spike
from teesim.build import cross, native, zig
from teesim.build.cache import sources
from teesim.build.declared.headers import firmware_flags
from teesim.build.plugins import LENIENT
from teesim.build.tools import ToolError
from teesim.build.units import Unit, recording
from teesim.common.errors import HostError
from teesim.common.sources import ROOT, catalogue
from teesim.jobs.commands import packages_of
from teesim.jobs.compiling import shipped_flags
from teesim.settings.declarations import SETTINGS
from teesim.settings.workloads import load_workload
from teesim.workflows.audit.setups import setups_for
from teesim.workflows.run import job_for

PLUGINS = ("examples", "teesim/workflows/templates")
# Zig's names for processors and systems, and Clang's.
ISA = {"baseline_rv64": "rv64gc", "generic_rv64+m+a+c+zicsr+zifencei": "rv64imac_zicsr_zifencei"}
SYSTEM = {"freestanding-none": "unknown-elf"}


def _of_jobs() -> list[Unit]:
    points = [{"tee": name} for name in catalogue("configs/tees")]
    for key in ("runtime.port", "host", "backend"):
        points += [{key: name} for name in SETTINGS[key].kind.names()]
    points += [
        {"tee": name, "host": "linux"}
        for name in catalogue("configs/tees")
        if sources(f"firmware/host/designs/{name}/linux/*.c")
    ]
    points.append({"backend": "rtl", "platform": "rocket"})
    with recording() as units:
        for point in points:
            try:
                job_for({"workload": "micro/hello"}, point)
            except ToolError:
                raise
            except HostError as error:  # this computer lacks gem5, Verilator or Debian's packages
                print(f"Left out {point}: {error}", file=sys.stderr)
        setups_for({})
        job_for({"firmware": "kernels"}, {})
    return units


def _of_workloads() -> Iterator[Unit]:
    for workload in map(load_workload, catalogue("workloads")):
        for command in workload.commands:
            try:
                flags = shipped_flags(packages_of(workload) if command.libraries else None)
            except HostError as error:
                print(f"Left out {workload.name}: {error}", file=sys.stderr)
                continue
            yield from (cross.unit(os.path.relpath(each, ROOT), flags) for each in command.sources)


def _nearest(file: str, units: Sequence[Unit]) -> Sequence[str]:
    """The flags of the first among the files that are closest to it in the tree."""

    def closeness(unit: Unit) -> int:
        return len(Path(os.path.commonpath([file, unit.files[0]])).parts)

    return max(units, key=closeness).flags


def _flags_like(file: str, units: Sequence[Unit]) -> Sequence[str]:
    """For what none of those builds has: a policy that is not the default, an example, a test."""
    text = (ROOT / file).read_text()
    if file.endswith(".cc"):
        adapter = spike.adapter_flags() if "#include <riscv/" in text else []
        return [*native.library_flags(spike.LANGUAGE), *adapter]
    if file.startswith(("firmware/", "workloads/")):
        return _nearest(file, units)
    if file.startswith(PLUGINS) or '#include "monitor/' in text:
        return [*_nearest("firmware/monitor/core", units), *LENIENT]
    if re.search("/(programs|processes)/", file):
        return [*cross.PROGRAM, "-Ifirmware/include", "-std=gnu23"]
    return [*cross.FIRMWARE, *firmware_flags(), "-mcpu=baseline_rv64"]


@functools.cache
def _c_library(target: str) -> list[str]:
    folders = zig.run_zig(["libc", "-includes", "-target", target]).splitlines()
    return ["-nostdlibinc", *(f"-idirafter{folder}" for folder in folders)]


def _for_clang(flags: Sequence[str]) -> list[str]:
    if "-target" not in flags:
        return list(flags)
    place = flags.index("-target")
    target, rest = flags[place + 1], [*flags[:place], *flags[place + 2 :]]
    system = target.removeprefix("riscv64-").partition(".")[0]
    rest = [f"-march={ISA[flag[6:]]}" if flag.startswith("-mcpu=") else flag for flag in rest]
    library = [] if system in SYSTEM else _c_library(target)
    return [f"--target=riscv64-{SYSTEM.get(system, system)}", *library, *rest]


def all_units() -> list[Unit]:
    """With flags that Clang takes. A file that is in several images has those of the first."""
    by_file: dict[str, Unit] = {}
    for unit in (*_of_jobs(), *_of_workloads()):
        # Others are assembly, or in the cache.
        ours = [each for each in unit.files if each.endswith((".c", ".cc")) and each[0] != "/"]
        if files := [each for each in map(os.path.normpath, ours) if each not in by_file]:
            by_file |= dict.fromkeys(files, Unit(unit.name, files, unit.flags))
    units = list({id(each): each for each in by_file.values()}.values())
    folders = ("firmware", "workloads", "tests", *PLUGINS)
    found = sources(*(f"{folder}/**/*.{suffix}" for folder in folders for suffix in ("c", "cc")))
    others = [cross.unit(file, _flags_like(file, units)) for file in found if file not in by_file]
    return [Unit(each.name, each.files, _for_clang(each.flags)) for each in (*units, *others)]


def main() -> None:
    commands = [
        {
            "directory": str(ROOT),
            "file": file,
            "arguments": ["clang" if file.endswith(".c") else "g++", *unit.flags, "-c", file],
        }
        for unit in all_units()
        for file in unit.files
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(commands, indent=1) + "\n")


if __name__ == "__main__":
    main()
