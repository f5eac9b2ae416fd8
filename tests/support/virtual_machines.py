"""What holds for any design whose enclaves are virtual machines."""

import re
from dataclasses import replace

import pytest

import teesim
from teesim.backends.spike import stock
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import assert_engines_agree, boot, first, musl_program
from tests.support.probes import with_first_runtime

QUICK = {"platform": "rocket", "runtime.verify": False, "limit.instructions": "2G"}
SMALL_DISK = {"memory.region": "10MiB", "runtime.pages": "4KiB", "disk.size": "16MiB"}


def run(workload, settings, **named):
    result = teesim.run(workload, QUICK | settings, **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    return result


def assert_64_guests_take_turns(form):
    busy = {"enclaves": 64, "harts": 2, "scheduler.tick": "50us", "memory.pool": "64MiB"}
    result = run("rv8/sha512", form | busy, args=40)
    assert [each.exit_code for each in result.enclaves] == [0] * 64
    assert result.counters["enclaves.peak_live"] == result.counters["enclaves.completed"] == 64
    assert result.counters["exits.timer"] > 64


class GuestCases:
    """A design's tests inherit these. They give DESIGN, and a fixture `form` with its variants."""

    DESIGN: dict
    CHECKER: str  # what a result says of the isolation checker

    @pytest.mark.parametrize(
        "name", first(1, ["threads", "processes", "signals", "files", "sockets"])
    )
    def test_a_program_finds_linux_on_several_vcpus(self, name, form):
        result = run(musl_program(name), form, harts=3)
        assert (result.stdout, result.checker) == ("done\n", self.CHECKER)

    def test_vcpus_run_side_by_side_as_far_as_allowed(self):
        one, four = (
            run(musl_program("parallel"), self.DESIGN | {"vm.vcpus": most}, harts=4).metrics[
                "work_seconds"
            ]
            for most in (1, 0)
        )
        assert one / four == pytest.approx(4, rel=0.1)

    def test_guests_keep_their_own_data_on_the_disk(self, form):
        result = run(musl_program("guest"), form | SMALL_DISK, args="disk", enclaves=2)
        assert result.counters["disk.requests"] > 200 and result.counters["disk.failures"] == 0

    @pytest.mark.parametrize("harts", first(1, [2, 1]))
    def test_a_connection_crosses_the_network_device(self, form, harts):
        settings = QUICK | form | {"workload": musl_program("sockets"), "harts": harts}
        job = job_for(settings | {"args": "server"})
        (client,) = job_for(
            settings | {"args": "client", "tee": "none", "runtime.port": "user"}
        ).programs
        result = measure(replace(job, programs=[replace(job.programs[0], client=client)]))
        assert (result.stdout, result.reason, result.exit_code) == ("done\n", None, 0)
        assert result.counters["net.bytes"] > 1 << 20 and result.counters["net.failures"] == 0

    def test_a_privileged_instruction_is_illegal_in_a_program(self, form):
        result = teesim.run(musl_program("guest"), QUICK | form, args="privileged")
        assert result.exit_code == 132 and "illegal instruction" in result.reason

    def test_a_guest_asks_sbi_and_reads_a_device_in_any_width(self, form):
        job = job_for(QUICK | form | {"workload": "micro/hello", "disk.size": 0x18880 * 512})
        result = measure(with_first_runtime(job, "inquiring_runtime"))
        assert (result.reason, result.exit_code) == (None, 7)

    def test_guests_that_use_up_the_pool_are_told_so(self):
        result = teesim.run(
            "micro/exits", QUICK | self.DESIGN | {"memory.pool": "4MiB"}, args="fault 2048"
        )
        assert result.status == "error" and re.search("out of memory.*memory.pool", result.reason)

    def test_the_engines_agree(self, form):
        small = {"workload": "disk/sequential", "args": "8192 8192 1 1", "scheduler.tick": "1ms"}
        report = assert_engines_agree(QUICK | form | small | {"memory.pool": "32MiB", "harts": 2})
        assert report.whole.counters["disk.bytes"] == 8192

    @pytest.mark.needs("qemu-system-riscv64")
    def test_the_same_images_use_qemus_own_disk(self, tmp_path, form):
        small = {"workload": "disk/sequential", "args": "4194304 65536 0", "memory.region": "6MiB"}
        job = job_for(QUICK | form | small | {"memory.pool": "64MiB", "disk.size": "8MiB"})
        assert boot(stock.qemu_command, job, tmp_path).exit_codes == {1: 0}
        assert (tmp_path / "disk").read_bytes()[:8] == b"\xff" * 8

    @pytest.mark.needs("dtc")
    def test_the_same_images_run_on_stock_spike(self, tmp_path, form):
        job = job_for(
            QUICK | form | {"workload": "micro/hello", "memory.pool": "64MiB", "enclaves": 2}
        )
        assert boot(stock.spike_command, job, tmp_path).stdout[2] == b"hello\n"
