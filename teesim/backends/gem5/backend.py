"""Runs gem5's process on a job. See sim/gem5/system.py."""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from teesim.backends.gem5 import statistics
from teesim.backends.gem5.description import describe, period_of
from teesim.backends.spike import backend as spike
from teesim.common.writing import write_whole
from teesim.jobs.job import Job

# What only the Spike back end records.
UNRECORDED: dict[str, Any] = {
    "checker": "inactive",
    **dict.fromkeys(("violation", "timeline")),
    **{key: [] for key in ("profile", "accesses", "samples")},
}


def _prepare(job: Job, folder: Path, dumps: Sequence[range]) -> None:
    assert job.gem5_script
    settings = job.point.effective
    spike.prepare(job, folder, dumps)
    with (folder / "settings").open("a", encoding="utf-8") as lines:
        lines.write(f"boot.period={period_of(settings)}\n")
    (folder / "system.json").write_text(json.dumps(describe(settings, job.firmware.elf.entry)))
    (folder / "system.py").write_bytes(job.gem5_script.content)
    (folder / "teesim_gem5.so").symlink_to(job.simulator.path)


def simulate(
    job: Job, dumps: Sequence[range], watch: spike.Watch | None, statistics_file: Path
) -> spike.Simulation:
    """As spike.simulate()."""
    assert job.gem5
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        folder = Path(scratch)
        _prepare(job, folder, dumps)
        began = time.perf_counter()
        with subprocess.Popen(
            [job.gem5.binary, "--quiet", "--outdir=.", "--dot-config=", "system.py"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            simulation = spike.collect(job, folder, process, watch, began)
        text = (folder / "stats.txt").read_text()
    statistics_file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(statistics_file, text)
    simulation.report.update(UNRECORDED)
    (simulation.report["region"] or simulation.report["window"])["counters"] |= statistics.counters(
        text
    )
    return simulation
