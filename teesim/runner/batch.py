"""Runs points in parallel, here or on a cluster, into a store."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

from teesim.common.errors import HostError, InputError, blaming, needing_extra
from teesim.experiments.study import Shards, parse_shard
from teesim.jobs.job import Job
from teesim.measure.running import measure
from teesim.runner.memory import Gate, usable_memory
from teesim.runner.planning import Planner
from teesim.runner.pools import Finish, Pool
from teesim.settings.quantities import Size
from teesim.store.database import Store
from teesim.store.points import Runs


@dataclass(frozen=True)
class Batch:
    """Where and how a study runs, none of which bears on a result."""

    out: Path
    jobs: int | None = None
    scheduler: str | None = None
    shards: Shards = field(default_factory=Shards)
    memory: int | None = None

    @property
    def workers(self) -> int:
        return workers_for(self.jobs)


def check_jobs(jobs: int | None) -> int | None:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: {jobs} is not allowed; give 1 or more")
    return jobs


def workers_for(jobs: int | None) -> int:
    return check_jobs(jobs) or len(os.sched_getaffinity(0))


def parse_batch(
    out: Path, jobs: int | None, scheduler: str | None, shard: str | None, memory: str | int | None
) -> Batch:
    with blaming("memory"):
        size = None if memory is None else int(Size(1 << 20, 1 << 46).parse(memory, Path()))
        if size and scheduler:
            raise InputError("it is for local runs; give each worker its --memory-limit")
    return Batch(out, check_jobs(jobs), scheduler, parse_shard(shard), size)


@contextmanager
def _local_pool(batch: Batch) -> Iterator[Pool]:
    gate, stop = Gate(batch.memory or usable_memory()), threading.Event()

    def check_wanted() -> None:
        if stop.is_set():
            raise HostError("the simulation was stopped")

    def start(job: Job, ended: Callable[[Finish], None]) -> None:
        run = threads.submit(gate.run, lambda watch: measure(job, watch, batch.out), check_wanted)
        run.add_done_callback(lambda done: ended(done.result))

    with ThreadPoolExecutor(batch.workers) as threads:
        try:
            yield Pool(start, 2 * batch.workers)
        finally:
            stop.set()


def open_pool(batch: Batch) -> AbstractContextManager[Pool]:
    if not batch.scheduler:
        return _local_pool(batch)
    with needing_extra("cluster", "--scheduler"):
        from teesim.runner.cluster import cluster_pool
    return cluster_pool(batch.scheduler, batch.jobs, batch.out)


def simulate(
    runs: Runs, planner: Planner, pool: Pool, store: Store, advance: Callable[[], None]
) -> dict[str, str]:
    """Gives, by key, the failures of a computer. Those are never stored as results."""
    ended: SimpleQueue[tuple[str, Finish]] = SimpleQueue()
    waiting, failures = iter(runs), {}

    def start(key: str) -> None:
        pool.start(planner.job(runs[key]), lambda finish: ended.put((key, finish)))

    for key in islice(waiting, pool.backlog):
        start(key)
    for _ in runs:
        key, finish = ended.get()
        try:
            result = finish()
        except (HostError, OSError) as error:
            failures[key] = str(error)
        else:
            store.add(key, result)
        advance()
        if following := next(waiting, None):
            start(following)
    return failures
