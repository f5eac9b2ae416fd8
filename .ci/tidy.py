"""Runs clang-tidy on every C and C++ file, with the flags of the machine that it is built for."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teesim.backends.gem5.build import adapter_flags
from teesim.backends.gem5.installation import VARIABLE, find_gem5
from teesim.backends.spike.build import ADAPTER, LANGUAGE, flags_for, write_units
from teesim.build.cache import sources
from teesim.build.declared.headers import firmware_flags
from teesim.common.sources import ROOT
from teesim.hosts.linux import opensbi
from teesim.jobs.commands import packages_of
from teesim.jobs.compiling import header_flags
from teesim.settings.workloads import load_workload

RISCV = ["-march=rv64gc", "-Wall", "-Wextra", "-Ifirmware", "-Ifirmware/include", *firmware_flags()]
BARE = ["--target=riscv64-unknown-elf", "-ffreestanding", "-std=gnu23", *RISCV]
LINUX = ["--target=riscv64-linux-gnu", "-isystem", "/usr/riscv64-linux-gnu/include", *RISCV]


def with_headers_of(workload: str) -> list[str]:
    return LINUX + header_flags(packages_of(load_workload(workload)))


# A hook need not use all that it is given.
PLUGIN = ["-Wno-unused-parameter"]
HYPERVISOR = ["firmware/monitor/hypervisor/*.c", "firmware/monitor/designs/hyperenclave/*.c"]
IN_HS_MODE = ["-DHYPERVISOR"]
ON_OPENSBI, IN_C23 = ["-DOPENSBI"], ["-std=gnu23"]
AS_INIT = [*IN_C23, "-D_GNU_SOURCE"]
IN_OPENSBI = ["-std=gnu11", *opensbi.header_flags(opensbi.source_folder())]
UNITS = tempfile.TemporaryDirectory()
FILES = {
    **{file: flags_for(file) for file in write_units(Path(UNITS.name))},
    **dict.fromkeys(sources("teesim/workflows/templates/**/*.c", "examples/**/*.c"), BARE + PLUGIN),
    **dict.fromkeys(
        sources("teesim/workflows/templates/**/*.cc", "examples/**/*.cc"), [*LANGUAGE, *PLUGIN]
    ),
    **dict.fromkeys(sources("tests/guests/extension/*.cc"), flags_for(ADAPTER)),
    **dict.fromkeys(sources("firmware/**/*.c", "tests/guests/bare/*.c"), BARE),
    **dict.fromkeys(sources(*HYPERVISOR), BARE + IN_HS_MODE),
    **dict.fromkeys(sources("firmware/monitor/opensbi/*.c"), BARE + ON_OPENSBI),
    **dict.fromkeys(sources(opensbi.INSIDE), BARE + IN_OPENSBI),
    **dict.fromkeys(sources("firmware/host/linux/*.c"), LINUX + AS_INIT),
    **dict.fromkeys(sources("tests/guests/firmware/*.c", "tests/guests/host/*.c"), BARE),
    **dict.fromkeys(
        sources("tests/guests/audit/**/*.c", "tests/guests/policies/*.c"), BARE + PLUGIN
    ),
    **dict.fromkeys(sources("tests/guests/audit/**/*.cc"), [*LANGUAGE, *PLUGIN]),
    **dict.fromkeys(sources("workloads/**/*.c", "tests/guests/**/programs/*.c"), LINUX),
    **dict.fromkeys(sources("tests/guests/processes/*.c"), LINUX + IN_C23),
    **dict.fromkeys(sources("workloads/sqlite/*.c"), with_headers_of("sqlite/ycsb-a")),
    **dict.fromkeys(sources("workloads/darknet/*.c"), with_headers_of("darknet")),
}
if os.environ.get(VARIABLE):
    FILES |= dict.fromkeys(sources("sim/gem5/*.cc"), adapter_flags(find_gem5()))
# The analyser's budget for each function. Its default of 225,000 takes several times as long.
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=5000"]


def complaints(file: str) -> str:
    command = [
        str(Path(sys.executable).with_name("clang-tidy")),
        "--quiet",
        "--config-file=.clang-tidy",
        file,
        "--",
        *FILES[file],
        *BUDGET,
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit("".join(pool.map(complaints, FILES)) or None)
