"""A job on a Dask worker, which has teesim installed and none of the user's files."""

import functools
import hashlib
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from distributed import get_worker
from distributed.utils import sync

from teesim.build import tools
from teesim.common.errors import HostError
from teesim.jobs.result import Result
from teesim.measure.running import measure
from teesim.measure.statistics import statistics_in
from teesim.runner.memory import USABLE_SHARE, Gate, usable_memory
from teesim.runner.serialization import unpack

# At a job's wall time the simulators may be ended a moment before their worker.
GRACE_SECONDS = 5

_one_gate = threading.Lock()


@functools.cache
def harness_digest() -> str:
    """Of all that a worker brings to a run."""
    code = [
        path for path in Path(__file__).parents[1].rglob("*.py") if "analysis" not in path.parts
    ]
    parts = [path.read_bytes() for path in sorted(code)]
    parts += map(str.encode, tools.versions().values())
    return hashlib.sha256(b"".join(parts)).hexdigest()


@functools.cache
def _gate(limit: int | None) -> Gate:
    return Gate(min(usable_memory(), int(USABLE_SHARE * limit)) if limit else usable_memory())


def run(
    digest: str, topic: str, key: str, outline: bytes, payloads: Mapping[str, bytes]
) -> tuple[Result, str | None]:
    """With the back end's statistics, if it has any. It first announces `key` under `topic`."""
    worker = get_worker()
    if digest != harness_digest():
        raise HostError(f"the worker at {worker.address} has another teesim; install yours there")
    # Worker.log_event() would send it later, which a worker that dies at once never does.
    sync(worker.loop, worker.scheduler.log_event, topic=topic, msg=key)
    job, task = (
        unpack(outline, payloads).installed_here(),
        worker.state.tasks[worker.get_current_task()],
    )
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
        return result, statistics_in(Path(scratch), result)
