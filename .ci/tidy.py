"""Runs clang-tidy on every C and C++ file, or on the files and folders that are named."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_commands import all_units

from teesim.build.units import Unit
from teesim.common.sources import ROOT

# The analyser's budget for each function. Its default of 225,000 takes several times as long.
BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=5000"]


def is_chosen(unit: Unit, names: list[str]) -> bool:
    places = [Path(name).resolve() for name in names] or [ROOT]
    return any((ROOT / file).is_relative_to(place) for file in unit.files for place in places)


def complaints(unit: Unit) -> str:
    command = [Path(sys.executable).with_name("clang-tidy"), "--quiet", "--config-file=.clang-tidy"]
    command += [unit.source(), "--", *unit.flags, *BUDGET]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


chosen = [unit for unit in all_units() if is_chosen(unit, sys.argv[1:])]
if not chosen:
    sys.exit(f"no C or C++ is compiled from {' '.join(sys.argv[1:])}")
chosen.sort(key=lambda unit: -len(unit.files))  # the slowest first
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    sys.exit("".join(pool.map(complaints, chosen)) or None)
