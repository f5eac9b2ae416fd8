"""Runs jobs on Dask distributed. They are built here, and their files travel by hash."""

import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Client, Future

from teesim import worker
from teesim.errors import HostError, InputError
from teesim.job import Job
from teesim.measure import statistics_path
from teesim.parcels import Packer
from teesim.pools import Finish, Pool
from teesim.result import Result

# Runs that wait at the scheduler are what makes an adaptive cluster grow.
BACKLOG = 2000


def _connect(address: str) -> Any:
    try:
        client = Client(address, set_as_default=False)
    except ValueError as error:
        raise InputError(f"scheduler: {address}: {error}; give tcp://HOST:PORT") from None
    except OSError as error:
        raise HostError(f"no Dask scheduler answers at {address}: {error}") from None
    if not client.nthreads():
        print(f"{address} has no workers yet; the runs will wait for them", file=sys.stderr)
    return client


def _finish(future: Future[tuple[Result, str | None]], statistics_file: Path) -> Result:
    try:
        result, statistics = future.result()
    except (InputError, HostError):
        raise
    except Exception as error:  # a worker that keeps dying, or a scheduler that has gone
        raise HostError(f"the cluster failed: {type(error).__name__}: {error}") from None
    if statistics is not None:
        statistics_file.parent.mkdir(exist_ok=True)
        statistics_file.write_text(statistics)
        result.provenance["gem5_stats"] = str(statistics_file)
    return result


@contextmanager
def cluster_pool(address: str, jobs: int | None, out: Path) -> Iterator[Pool]:
    packer = Packer()

    @functools.cache
    def sent(name: str) -> Future[bytes]:
        """As a task, which the scheduler can give out again if the workers that hold it die."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of its size
            parcel: Future[bytes] = client.submit(bytes, packer.parcels[name], key=f"input-{name}")
        return parcel

    def start(job: Job, ended: Callable[[Finish], None]) -> None:
        note, names = packer.pack(job)
        statistics_file = statistics_path(out, job.key)
        try:
            parcels = {name: sent(name) for name in names}
            run = client.submit(worker.run, worker.harness_digest(), note, parcels, pure=False)
        except Exception as error:
            raise HostError(f"the scheduler at {address} has gone: {error}") from None
        run.add_done_callback(lambda done: ended(lambda: _finish(done, statistics_file)))

    with _connect(address) as client:
        yield Pool(start, jobs or BACKLOG)
