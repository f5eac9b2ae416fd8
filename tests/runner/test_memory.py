"""The pool of jobs stays within its memory."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import teesim
from teesim.runner import memory
from tests.support import same_results, wait_until


@pytest.fixture
def sizes_for_ids(monkeypatch):
    """A process's id stands in for its size."""

    def process(pid):
        return SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=pid))

    monkeypatch.setattr(memory.psutil, "Process", process)


@pytest.mark.parametrize(
    ("size", "starts"), [(50, ["old", "young"]), (51, ["old", "young", "young"])]
)
def test_the_youngest_run_makes_room_and_starts_again(sizes_for_ids, size, starts):
    gate, log = memory.Gate(100), []
    old_has_grown, young_has_grown = threading.Event(), threading.Event()

    def old(watch):
        log.append("old")
        wait_until(lambda: "young" in log)
        watch(size, b"")
        old_has_grown.set()
        young_has_grown.wait()
        return list(log)

    def young(watch):
        log.append("young")
        old_has_grown.wait()
        try:
            watch(size, b"")
        finally:
            young_has_grown.set()

    with ThreadPoolExecutor(2) as threads:
        seen_by_old = threads.submit(gate.run, old, lambda: None)
        wait_until(lambda: log)
        threads.submit(gate.run, young, lambda: None).result()
    assert seen_by_old.result() == ["old", "young"] and log == starts


def test_runs_too_large_to_share_the_memory_take_turns(tmp_path, simulated):
    experiment = {"set": {"workload": "micro/random", "args": "128 10"}, "axes": {"seed": "1..3"}}
    crowded = teesim.sweep(experiment, tmp_path / "small", jobs=2, memory="16MiB")
    assert len(simulated) == 3 + 1  # only the first two ever ran together
    same_results(crowded, teesim.sweep(experiment, tmp_path / "large", jobs=2))
    assert len(simulated) == 4 + 3


def test_a_size_without_its_unit_is_refused(tmp_path):
    with pytest.raises(teesim.InputError, match="memory: '16' is not allowed"):
        teesim.sweep({"set": {"workload": "micro/hello"}}, tmp_path, memory="16")
