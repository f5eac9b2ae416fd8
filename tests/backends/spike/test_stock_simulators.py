"""The firmware needs nothing from teesim: the same images boot on stock Spike and on QEMU."""

import pytest

from teesim.backends.spike import stock
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import SCATTERED, boot, first

SIMULATORS = [
    pytest.param(stock.spike_command, marks=pytest.mark.needs("dtc"), id="spike"),
    pytest.param(stock.qemu_command, marks=pytest.mark.needs("qemu-system-riscv64"), id="qemu"),
]
SMALL = {"memory.pool": "256MiB", "memory.region": "64MiB"}


@pytest.mark.parametrize("command", SIMULATORS)
@pytest.mark.parametrize(
    "settings",
    first(
        3,
        [
            SCATTERED | {"runtime.port": "user", "lpmp.policy": "random"},
            {"tee": "keystone", "harts": 4},
            SCATTERED | {"harts": 2},
            {"tee": "none"},
            {"tee": "keystone", "runtime.pages": "4KiB"},
            SCATTERED,
        ],
    ),
)
def test_two_enclaves_run_to_the_same_output(tmp_path, command, settings):
    two = {"workload": ["micro/random", "rv8/aes"], "args": "24 500", "enclaves": 2}
    job = job_for(two | SMALL | settings | {"scheduler.tick": "1ms", "scheduler.slice": 1})
    log = boot(command, job, tmp_path)
    assert log.stdout[1].decode() == measure(job).stdout == "random: 500 accesses\n"
    assert log.exit_codes == {1: 0, 2: 2}  # aes takes one argument, and says so
    assert log.stderr[2].startswith(b"usage")
    assert log.counters["scheduler.entries"] == 2 + log.counters["scheduler.preemptions"]


@pytest.mark.parametrize("command", SIMULATORS)
@pytest.mark.parametrize(("tee", "mechanism"), [("penglai", "remap"), ("keystone", "shared")])
def test_enclaves_communicate(tmp_path, command, tee, mechanism):
    settings = {"workload": "comm/proxy", "tee": tee, "comm.mechanism": mechanism, "harts": 2}
    log = boot(command, job_for(settings, {"memory.pool": "256MiB"}), tmp_path)
    assert log.exit_codes == {1: 0, 2: 0, 3: 0} and b"verified" in log.stdout[1]


@pytest.mark.parametrize("command", SIMULATORS)
def test_a_full_flush_takes_the_same_faults_everywhere(tmp_path, command):
    storm = {"workload": "micro/random", "args": "48 2000", "lpmp.flush": "all", "pmp.entries": 16}
    job = job_for(storm | SMALL | SCATTERED)
    faults = boot(command, job, tmp_path).counters["lpmp.faults"]
    assert faults == measure(job).counters["lpmp.faults"] > 1000
