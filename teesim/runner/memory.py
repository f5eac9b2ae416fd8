"""Keeps the simulators that run at once within this computer's memory.

A guest costs only what it touches, which is not known beforehand. So runs are measured as they go.
"""

import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import psutil

from teesim.jobs.simulation import Watch

USABLE_SHARE = 0.9  # the rest is for the harness, and for growth between two looks
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # cgroup v2 and v1

T = TypeVar("T")


def _group_limits() -> Iterator[int]:
    """What Slurm or a container allows."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents) if controller in _LIMIT_FILES else ():
            file = Path(f"/sys/fs/cgroup/{controller}{folder}", _LIMIT_FILES[controller])
            if file.is_file() and (text := file.read_text().strip()).isdigit():
                yield int(text)


def usable_memory() -> int:
    return int(USABLE_SHARE * min([psutil.virtual_memory().available, *_group_limits()]))


class _CrowdedError(Exception):
    """The run has to make room, and start again."""


class Gate:
    """The oldest run is never held up, so one that is larger than `budget` runs alone."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._changed = threading.Condition()
        self._sizes: dict[int, int] = {}  # by thread, the oldest run first
        self._last_size = 0  # of the run that ended last

    def _has_room(self) -> bool:
        """For one more, if each grows as large as the largest."""
        sizes = self._sizes.values()
        return not sizes or (len(sizes) + 1) * max(self._last_size, *sizes) <= self._budget

    def _look(self, pid: int) -> None:
        size, own = psutil.Process(pid).memory_info().rss, threading.get_ident()
        with self._changed:
            self._sizes[own] = max(self._sizes[own], size)
            _, *others = self._sizes
            if others[-1:] == [own] and sum(self._sizes.values()) > self._budget:
                raise _CrowdedError

    def run(self, simulate: Callable[[Watch], T], check_wanted: Callable[[], None]) -> T:
        """Waits for room. `check_wanted` ends the run by raising."""

        def watch(pid: int, _console: bytes) -> None:
            check_wanted()
            self._look(pid)

        while True:
            with self._changed:
                self._changed.wait_for(self._has_room)
                self._sizes[threading.get_ident()] = 0
            try:
                check_wanted()
                return simulate(watch)
            except _CrowdedError:
                continue
            finally:
                with self._changed:
                    self._last_size = self._sizes.pop(threading.get_ident())
                    self._changed.notify_all()
