"""Has one back end save its machine ahead of each window, and two replay the window from there."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from teesim.common.errors import HostError
from teesim.jobs.images import Load
from teesim.jobs.job import Job
from teesim.jobs.records import Log
from teesim.jobs.report import Counters, Report, Totals
from teesim.jobs.simulation import boot_loads, fill, run_prepared
from teesim.measure.status import status_of
from teesim.workflows.confirm.stub import ENTRY, HartState, stub_for

EARLIEST_SAVE = 100  # cycles, by which the firmware has left its entry for the stub to reuse
# A replay that has done this many times the work of the first, or taken as many times its cycles,
# will not find the window's end.
MOST_WORK, MOST_CYCLES = 2, 100
SECONDS_BETWEEN_LOOKS = 0.02


class Saved(BaseModel):
    """What sim/spike/handovers.h writes of a window."""

    registers: Counters
    alarm: int  # mtimecmp
    saved: Totals  # these three are of the unbroken run
    begin: Totals
    end: Totals


@dataclass(frozen=True)
class Replays:
    state: Saved
    first: Report
    second: Report | str  # or why there is none


class _AbandonedError(Exception):
    pass


def _hart_state(job: Job, state: Saved) -> HartState:
    settings = job.point.settings
    mtime = state.saved.cycles * settings["timer.frequency"] // settings["core.frequency"]
    return HartState(state.registers, int(mtime), state.alarm, settings["pmp.entries"])


def _failure(job: Job, replay: Report) -> str | None:
    if replay.ending == "limit.seconds":
        return f"it had not ended after {MOST_CYCLES} times as many cycles"
    return None if replay.ending == "replayed" else status_of(job, replay, Log())[1]


class _Relay:
    """`first` runs in `folder`, and waits at each window until a thread asks for it."""

    def __init__(self, first: Job, second: Job, folder: Path) -> None:
        self.first, self.second, self.folder = first, second, folder
        self.abandoned = threading.Event()

    def _watch(self, _pid: int, _console: bytes) -> None:
        if self.abandoned.is_set():
            raise _AbandonedError

    def _run(self, job: Job, folder: Path, loads: list[Load], changes: Mapping[str, Any]) -> Report:
        fill(job, folder, loads, {"trace.interval": 0, "checker": 0, **changes})
        return run_prepared(job, folder, self._watch).report

    def save(self, windows: Sequence[range], warm_up: int) -> Report:
        cycles = {
            "handover.saves": [max(each.start - warm_up, EARLIEST_SAVE) for each in windows],
            "handover.begins": [each.start for each in windows],
            "handover.ends": [each.stop for each in windows],
        }
        return self._run(self.first, self.folder, boot_loads(self.first), cycles)

    def _replay(self, job: Job, folder: Path, loads: list[Load], more: Mapping[str, Any]) -> Report:
        folder.mkdir()
        for name in ("ram", "protection"):
            (folder / name).symlink_to(folder.parent / name)
        changes = {"boot.entry": ENTRY, "roi.begin": "", "roi.end": "", "limit.instructions": 0}
        return self._run(job, folder, loads, {**changes, **more})

    def _replay_both(self, state: Saved, folder: Path) -> Replays:
        stub = stub_for(_hart_state(self.first, state), self.first.firmware.elf.entry)
        start = state.saved.instructions - stub.instructions
        bounds = [each.instructions - start for each in (state.begin, state.end)]
        by_count = {"replay.instructions": bounds, "replay.most_work": MOST_WORK * bounds[1]}
        first = self._replay(self.first, folder / "first", stub.loads, by_count)
        if not first.replay or len(found := first.replay.bounds) < 2:
            return Replays(state, first, f"its replay on {self.first.backend.title} ended early")
        by_pc = {
            "replay.pcs": [each.pc for each in found],
            "replay.visits": [each.visit for each in found],
            "replay.most_work": MOST_WORK * (found[1].work + stub.instructions),
            "limit.seconds": first.whole.cycles + MOST_CYCLES * found[1].cycles,
        }
        try:
            second = self._replay(self.second, folder / "second", stub.loads, by_pc)
        except HostError as error:
            return Replays(state, first, str(error))
        return Replays(state, first, _failure(self.second, second) or second)

    def replay(self, index: int, saving: Future[Report]) -> Replays:
        folder = self.folder / f"window.{index}"
        folder.mkdir(exist_ok=True)
        while not (ended := wait([saving], SECONDS_BETWEEN_LOOKS).done):
            if (folder / "state.json").exists():
                break
        if ended and (ending := saving.result().ending) != "handed-over":
            raise HostError(f"the run ended with {ending} before its last window")
        state = Saved.model_validate_json((folder / "state.json").read_bytes())
        replays = self._replay_both(state, folder)
        shutil.rmtree(folder)
        return replays


def replay_windows(
    jobs: tuple[Job, Job],
    windows: Sequence[range],
    warm_up: int,
    workers: int,
    advance: Callable[[], None],
) -> list[Replays]:
    """The first job saves. The windows are in order, and `advance` is called as each is done."""
    with (
        tempfile.TemporaryDirectory(prefix="teesim-") as scratch,
        ThreadPoolExecutor(1) as saver,
        ThreadPoolExecutor(workers) as pool,
    ):
        relay = _Relay(*jobs, Path(scratch))
        try:
            saving = saver.submit(relay.save, windows, warm_up)
            replays = [pool.submit(relay.replay, index, saving) for index in range(len(windows))]
            for each in as_completed(replays):
                each.result()
                advance()
        finally:
            relay.abandoned.set()
            pool.shutdown(cancel_futures=True)
    return [each.result() for each in replays]
