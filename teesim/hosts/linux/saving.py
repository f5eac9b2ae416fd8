"""Linux is booted once, and suspended to RAM. A run powers on with that RAM, and wakes it."""

import shutil
import tempfile
from pathlib import Path

from teesim.build.cache import Artefact, built
from teesim.common.errors import HostError
from teesim.common.layouts import POOL_BASE
from teesim.hosts.linux.layouts import HANDOVER_BASE
from teesim.jobs.console import panic_in
from teesim.jobs.device_tree import device_tree
from teesim.jobs.job import Job
from teesim.jobs.records import read_log
from teesim.jobs.simulation import Watch, prepare, run_prepared

MOST_LAST_WORDS = 500


def boot_and_save(boot: Job, folder: Path, end: int, watch: Watch | None) -> Path:
    """Gives the file with the RAM from the handover to `end`: each page after its address."""
    prepare(boot, folder, saved=range(HANDOVER_BASE, end))
    simulation = run_prepared(boot, folder, watch)
    console, failures = simulation.console, read_log(simulation.console).failures
    if failures or simulation.report.exit_code != 0:
        words = console[-MOST_LAST_WORDS:].decode(errors="replace")
        why = failures[0][1] if failures else panic_in(console) or words
        raise HostError(f"Linux did not boot: {why}")
    return folder / "saved"


def saved_machine(boot: Job, with_pool: bool, watch: Watch | None) -> Artefact:
    """The boot is the same on any computer, so each keeps its own in its cache."""
    end = boot.ram.stop if with_pool else POOL_BASE

    def make(target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
            shutil.move(boot_and_save(boot, Path(scratch), end, watch), target)

    # Its key leaves out what the harness adds to the device tree, such as the host's `bootargs`.
    return built("Linux's saved machine", [], (boot.key, device_tree(boot, range(0))), make)
