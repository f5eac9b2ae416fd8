"""Runs jobs on Dask distributed. They are built here, and their files travel by hash."""

import asyncio
import concurrent.futures
import sys
import threading
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from teesim.common.errors import HostError, InputError
from teesim.jobs.job import Job
from teesim.jobs.result import Result
from teesim.measure.statistics import keep_statistics
from teesim.runner import worker
from teesim.runner.pools import Finish, Pool
from teesim.runner.serialization import Packer

# Runs that wait at the scheduler are what makes an adaptive cluster grow.
BACKLOG = 2000
# A run that was in progress on so many lost workers is a suspect. With as many again, it fails.
MOST_WORKERS_LOST = 4
# So often Dask may give a run up while no run at all starts, as when no worker can hold a file.
MOST_RETRIES_IN_VAIN = 8

Answer = tuple[Result, str | None]  # with the back end's own statistics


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


def _finish(future: concurrent.futures.Future[Answer], out: Path) -> Result:
    try:
        result, statistics = future.result()
    except (InputError, HostError):
        raise
    except Exception as error:  # such as a scheduler that has gone
        raise HostError(f"the cluster failed: {type(error).__name__}: {error}") from None
    keep_statistics(result, out, statistics)
    return result


@dataclass(eq=False)
class _Run:
    job: Job
    ended: Callable[[Finish], None]
    retries_in_vain: int = 0
    starts_before: int = 0  # of all runs, at its last retry
    excused: int = 0  # of its own starts: those before it was a suspect

    def fail(self, reason: str) -> None:
        def finish() -> Result:
            raise HostError(reason)

        self.ended(finish)


class _Dispatcher:
    """Dask blames a lost worker on every task in its queue, and gives up one that is blamed a few
    times. Here only the runs that had started count. Suspects are then run one at a time, so
    that one which kills its worker takes no other with it."""

    def __init__(self, client: Any, out: Path) -> None:
        self._client, self._out, self._packer = client, out, Packer()
        self._lock, self._topic = threading.RLock(), f"teesim-{uuid.uuid4()}"
        self._payloads: dict[str, Future[bytes]] = {}
        self._starts: Counter[str] = Counter()  # by key
        self._all_starts, self._loop = 0, client.loop.asyncio_loop
        self._suspects: deque[_Run] = deque()  # of which the first is running
        client.subscribe_topic(self._topic, lambda event: self._note_start(event[1]))

    def _note_start(self, key: str) -> None:
        self._starts[key] += 1
        self._all_starts += 1

    def _sent(self, name: str) -> Future[bytes]:
        """As a task, which the scheduler can give out again if the workers that hold it die."""
        if name not in self._payloads or self._payloads[name].status == "error":
            content, key = self._packer.payloads[name], f"input-{uuid.uuid4().hex}"
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of its size
                self._payloads[name] = self._client.submit(bytes, content, key=key)
        return self._payloads[name]

    def start(self, job: Job, ended: Callable[[Finish], None]) -> None:
        with self._lock:
            self._submit(_Run(job, ended))

    def _submit(self, run: _Run) -> None:
        outline, names = self._packer.pack(run.job)
        labels = (worker.harness_digest(), self._topic, run.job.key)
        try:
            payloads = {name: self._sent(name) for name in names}
            future = self._client.submit(worker.run, *labels, outline, payloads, pure=False)
        except Exception as error:
            run.fail(f"the scheduler has gone: {error}")
            self._clear(run)
        else:
            here = asyncio.run_coroutine_threadsafe(self._fetch(future), self._loop)
            here.add_done_callback(lambda done: self._ended(run, done))

    async def _fetch(self, future: Future[Answer]) -> Answer:
        """A run has not ended until its answer is here: that may be lost with its worker too."""
        answer: Answer = await self._client.gather(future, asynchronous=True)
        return answer

    def _clear(self, run: _Run) -> None:
        """If it was a suspect, the next has its turn."""
        if run in self._suspects:
            self._suspects.remove(run)
            if self._suspects:
                self._submit(self._suspects[0])

    def _ended(self, run: _Run, done: concurrent.futures.Future[Answer]) -> None:
        with self._lock:
            if not done.cancelled() and isinstance(done.exception(), KilledWorker):
                self._retry(run)
                return
            run.ended(lambda: _finish(done, self._out))
            self._clear(run)

    def _retry(self, run: _Run) -> None:
        starts, own = self._all_starts, self._starts[run.job.key]
        run.retries_in_vain = run.retries_in_vain + 1 if starts == run.starts_before else 0
        run.starts_before, blamed = starts, own - run.excused >= MOST_WORKERS_LOST
        if blamed and run not in self._suspects:
            run.excused = own
            self._suspects.append(run)
            if len(self._suspects) == 1:
                self._submit(run)
        elif blamed:
            run.fail(
                "every worker that ran it was lost; it may need more memory than a worker has, "
                "or more time than a worker lives"
            )
            self._clear(run)
        elif run.retries_in_vain > MOST_RETRIES_IN_VAIN:
            run.fail("the cluster's workers keep dying before any run starts; see their logs")
            self._clear(run)
        else:
            self._submit(run)


@contextmanager
def cluster_pool(address: str, jobs: int | None, out: Path) -> Iterator[Pool]:
    with _connect(address) as client:
        yield Pool(_Dispatcher(client, out).start, jobs or BACKLOG)
