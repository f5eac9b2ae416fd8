"""Runs clang-tidy on every C and C++ file, with the flags of the machine that it is built for."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from teesim.build.cache import sources
from teesim.build.simulator import ADAPTER, flags_for, simulator_sources
from teesim.sources import ROOT

RISCV = ["-march=rv64gc", "-Wall", "-Wextra", "-Ifirmware", "-Ifirmware/include"]
BARE = ["--target=riscv64-unknown-elf", "-ffreestanding", "-std=gnu23", *RISCV]
LINUX = ["--target=riscv64-linux-gnu", "-isystem", "/usr/riscv64-linux-gnu/include", *RISCV]

FILES = {
    **{file: flags_for(file) for file in simulator_sources()},
    **dict.fromkeys(sources("tests/guests/extension/*.cc"), flags_for(ADAPTER)),
    **dict.fromkeys(sources("firmware/**/*.c", "tests/guests/bare/*.c"), BARE),
    **dict.fromkeys(sources("tests/guests/firmware/*.c"), BARE),
    **dict.fromkeys(sources("workloads/**/*.c", "tests/guests/programs/*.c"), LINUX),
}


def complaints(file: str) -> str:
    command = [
        str(Path(sys.executable).with_name("clang-tidy")),
        "--quiet",
        file,
        "--",
        *FILES[file],
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit("".join(pool.map(complaints, FILES)) or None)
