"""Builds the tests' guests, and runs teesim as users do."""

import hashlib
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import teesim
from teesim.build import cross
from teesim.common.sources import ROOT, catalogue
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for

GUESTS = "tests/guests"
PLATFORMS = list(catalogue("configs/platforms"))
# What firmware that a test links by itself expects of any platform.
STANDARD = {"memory.address_bits": 56, "core.time_csr": True}
SCATTERED = {"memory.fragmentation": 1, "lpmp.addressing": "tor"}

# A few million instructions each, with the output that native builds and Python give.
TINY_RV8 = {
    "rv8/aes": ("16", "aes: 16384 bytes, last block c6a13b37878f5b826f4f8162a1c8d879"),
    "rv8/bigint": ("2000", f"bigint: 23^2000 has 2724 digits, starting {str(23**2000)[:18]}"),
    "rv8/dhrystone": ("4000", "dhrystone: 4000 passes"),
    "rv8/miniz": ("1", "miniz: 1024 bytes compress to 469"),
    "rv8/norx": ("16", "norx: 16384 bytes, tag 5347ce63b46595c66565417fa9e3b06d"),
    "rv8/primes": ("30000", "primes: the largest up to 30000 is 29989"),
    "rv8/qsort": ("30000", "qsort: 30000 keys, largest 3161985"),
    "rv8/sha512": (
        "600",
        f"sha512: 38400 bytes, digest {hashlib.sha512(bytes(38400)).hexdigest()}",
    ),
}


def first(count, cases):
    """The other cases of a test with one parameter are thorough ones."""
    cases = list(cases)
    return cases[:count] + [
        pytest.param(each, marks=pytest.mark.thorough) for each in cases[count:]
    ]


def bare_metal(*files, defines=()):
    """Machine-mode firmware from C files in guests/bare, or from one whole assembly file."""
    paths = [str(Path(GUESTS, "bare", file)) for file in files]
    if not paths[0].endswith(".S"):
        paths += [f"{GUESTS}/bare/start.S", "firmware/common/string.c"]
    flags = [*cross.FIRMWARE, "-mcpu=baseline_rv64", f"-Wl,-T,{GUESTS}/bare/link.ld", *defines]
    return cross.compile_guest("test firmware", flags, paths).path


def assembled(folder, code):
    """Firmware that runs `code` from reset. It may use `exit CODE`."""
    source = folder / "firmware.S"
    source.write_text(f'#include "{ROOT / GUESTS}/bare/prelude.h"\n{code}\n')
    return bare_metal(source)


def parse(output):
    return {name: int(value) for name, value in (line.split("=") for line in output.split())}


def group_of(output, group):
    """A guest's lines `group.name=value`."""
    lines = (line.split("=") for line in output.split())
    return {
        name.removeprefix(f"{group}."): int(value) if value.isdigit() else value
        for name, value in lines
        if name.startswith(f"{group}.")
    }


def observe(source, settings=None, engine="fast", defines=()):
    """What a bare-metal test reports."""
    result = teesim.exec(bare_metal(source, defines=defines), settings, engine=engine)
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    return parse(result.stdout)


def cycles_each(settings=None):
    """Per repetition of the body of each kernel in timing.c, with its share of the loop."""
    return {name: total / 1600 for name, total in observe("timing.c", settings).items()}


def final_a0(folder, code, settings=None, **named):
    """Runs `code`, and exits with a0."""
    ending = "slli a0, a0, 1; ori a0, a0, 1; sd a0, tohost, t1; j ."
    return teesim.exec(assembled(folder, f"{code}\n{ending}"), settings, **named)


def assert_engines_agree(settings, dumps=(), ending="exit", exit_code=0, least_instructions=1000):
    """Two runs that fail alike agree too, so this also asks for the ending and for real work."""
    jobs = [job_for(settings | {"engine": engine}) for engine in ("fast", "reference")]
    fast, reference = (simulate(job, dumps) for job in jobs)
    assert fast.report == reference.report
    assert (fast.console, fast.dumps) == (reference.console, reference.dumps)
    report = fast.report
    assert (report.ending, report.exit_code) == (ending, exit_code if ending == "exit" else None)
    assert report.whole.instructions >= least_instructions
    if jobs[0].programs and ending == "exit":  # the machine powers off well even if they fail
        log = read_log(fast.console)
        assert not log.failures and not log.unsupported
        assert {*log.exit_codes.values(), *log.process_exit_codes.values()} == {0}
    return report


def musl_program(name, *flags):
    files = [f"{GUESTS}/programs/{name}.c"]
    return cross.compile_guest(f"test {name}", [*cross.PROGRAM, *flags], files).path


def glibc_program(folder, files, *flags):
    output = folder / "program"
    command = ["riscv64-linux-gnu-gcc", "-O2", *(flags or ["-static"]), *files, "-o", output]
    subprocess.run(command, check=True, cwd=ROOT)
    return output


def boot(stock_command, job, folder):
    command = stock_command(job, folder)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return read_log(done.stdout)


def wait_until(happened, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def stored_results(folder):
    if not (folder / "results.sqlite").exists():
        return 0
    with closing(sqlite3.connect(folder / "results.sqlite", timeout=60)) as connection:
        ready = connection.execute("PRAGMA user_version").fetchone()[0]
        return ready and connection.execute("SELECT count(*) FROM results").fetchone()[0]


def simulators_of(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("simulator" in child.name())
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def same_results(one, other):
    pd.testing.assert_frame_equal(*(each.drop(columns="host_seconds") for each in (one, other)))


@contextmanager
def started(*words, module="teesim", env=None, **options):
    """In a process group of its own, which takes Ctrl-C even if this one ignores it."""
    with subprocess.Popen(
        [sys.executable, "-m", module, *map(str, words)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "text": True} | options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def cli(*words, **options):
    command = [sys.executable, "-m", "teesim", *map(str, words)]
    # So that it is this checkout that runs, from any working directory.
    options["env"] = options.get("env", os.environ) | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, capture_output=True, text=True, **options)
