"""Linux is booted once, and suspended to RAM. A run powers on with that RAM, and wakes it."""

import functools
import re
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from teesim.backends.spike import backend as spike
from teesim.build.cache import built
from teesim.common.errors import HostError
from teesim.common.sources import firmware_constant
from teesim.jobs.job import Job
from teesim.jobs.records import read_log

MOST_LAST_WORDS = 500


def panic_in(console: bytes) -> str | None:
    found = re.search(rb"Kernel panic - [^\r\n]*", console)
    return found[0].decode(errors="replace") if found else None


def _boot(job: Job, watch: spike.Watch | None, target: Path) -> None:
    assert job.linux
    end = job.ram.stop if job.linux.has_pool else firmware_constant("POOL_BASE")
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        folder = Path(scratch)
        spike.prepare(job, folder, saved=range(firmware_constant("HANDOVER_BASE"), end))
        with spike.start(job, folder) as process:
            simulation = spike.collect(job, folder, process, watch, time.perf_counter())
        console, failures = simulation.console, read_log(simulation.console).failures
        if failures or simulation.report["exit_code"] != 0:
            words = console[-MOST_LAST_WORDS:].decode(errors="replace")
            why = failures[0][1] if failures else panic_in(console) or words
            raise HostError(f"Linux did not boot: {why}")
        shutil.move(folder / "saved", target)


def with_saved_machine(job: Job, watch: spike.Watch | None = None) -> Job:
    """The boot is the same on any computer, so each keeps its own in its cache."""
    if not (job.linux and (boot := job.linux.boot)):
        return job
    saved = built("Linux's saved machine", [], boot.key, functools.partial(_boot, boot, watch))
    return replace(job, files=job.files | {"saved": [saved]})
