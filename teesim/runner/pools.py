"""What runs a batch's jobs: threads here, or a cluster's workers."""

from collections.abc import Callable
from dataclasses import dataclass

from teesim.jobs.job import Job
from teesim.jobs.result import Result

# Gives the result of a run that has ended, or raises what it failed with.
Finish = Callable[[], Result]


@dataclass(frozen=True)
class Pool:
    start: Callable[[Job, Callable[[Finish], None]], None]  # calls back from any thread
    backlog: int  # how many jobs to have started and not yet finished
