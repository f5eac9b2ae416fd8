"""A job on a Dask worker, which has teesim installed and none of the user's files."""

import functools
import hashlib
import tempfile
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from distributed import get_worker
from distributed.utils import sync

from teesim.backends.gem5.installation import VARIABLE, find_gem5
from teesim.build import tools
from teesim.build.cache import Artefact, built, sources
from teesim.common.errors import HostError
from teesim.common.sources import ROOT
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.measure.measure import measure, statistics_path
from teesim.runner.memory import USABLE_SHARE, Gate, usable_memory
from teesim.runner.serialization import unpack

# At a job's wall time the simulators may be ended a moment before their worker.
GRACE_SECONDS = 5

_one_gate = threading.Lock()


@functools.cache
def harness_digest() -> str:
    """Of all that a worker brings to a run."""
    headers = [ROOT / each for each in sources("firmware/common/*.h", "firmware/include/**/*.h")]
    code = [
        path for path in Path(__file__).parents[1].rglob("*.py") if "analysis" not in path.parts
    ]
    parts = [path.read_bytes() for path in sorted(code) + headers]
    parts += [tools.version(package).encode() for package in ("teesim", "spike", "ziglang")]
    return hashlib.sha256(b"".join(parts)).hexdigest()


@functools.cache
def _gate(limit: int | None) -> Gate:
    return Gate(min(usable_memory(), int(USABLE_SHARE * limit)) if limit else usable_memory())


def _installed(program: Artefact) -> Artefact:
    def write(target: Path) -> None:
        target.write_bytes(program.content)
        target.chmod(0o755)

    return built("sent simulator", [], program.digest, write, quiet=True)


def _at_home(job: Job) -> Job:
    gem5 = find_gem5() if job.gem5 else None
    if gem5 and job.gem5 and gem5.digest != job.gem5.digest:
        raise HostError(f"a worker's {VARIABLE} is another build than yours; give it a copy")
    if job.linux and job.linux.boot:
        job = replace(job, linux=replace(job.linux, boot=_at_home(job.linux.boot)))
    return replace(job, simulator=_installed(job.simulator), gem5=gem5)


def run(
    digest: str, topic: str, key: str, note: bytes, parcels: Mapping[str, bytes]
) -> tuple[Result, str | None]:
    """With gem5's statistics, if it has any. It first announces `key` under `topic`."""
    worker = get_worker()
    if digest != harness_digest():
        raise HostError(f"the worker at {worker.address} has another teesim; install yours there")
    # Worker.log_event() would send it later, which a worker that dies at once never does.
    sync(worker.loop, worker.scheduler.log_event, topic=topic, msg=key)
    job, task = _at_home(unpack(note, parcels)), worker.state.tasks[worker.get_current_task()]
    with _one_gate:
        gate = _gate(worker.memory_manager.memory_limit)

    def check_wanted() -> None:
        """Dask cannot stop a thread. It marks the task, also when its client has gone."""
        if task.state == "cancelled":
            raise HostError("the simulation was stopped")

    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        try:
            result = gate.run(lambda watch: measure(job, watch, Path(scratch)), check_wanted)
        except HostError:
            check_wanted()
            time.sleep(GRACE_SECONDS)  # if the worker goes too, the run is given to another
            raise
        statistics = statistics_path(Path(scratch), job.key)
        return result, statistics.read_text() if statistics.exists() else None
