"""Normal guests under the host, and ZION's confidential ones under the monitor."""

import hashlib
import re
from dataclasses import replace

import pytest

import teesim
from teesim.build import guest
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.attestation import verify
from teesim.measure.measure import measure
from teesim.workflows import stock
from teesim.workflows.run import job_for
from tests.support import GUESTS, TINY_RV8, assert_engines_agree, boot, first, musl_program

QUICK = {"platform": "rocket", "runtime.verify": False, "limit.instructions": "2G"}
VM, ZION = {"tee": "vm"}, {"tee": "zion"}
OTHER_WAYS = {"zion.path": "long", "zion.shared_vcpu": False, "zion.shared_table": "validated"}
FORMS = {"vm": VM, "zion": ZION, "zion otherwise": ZION | OTHER_WAYS | {"zion.block": "32KiB"}}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def run(workload, settings, **named):
    result = teesim.run(workload, QUICK | settings, **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    assert result.checker == ("active" if result.settings["tee"] == "zion" else "inactive")
    return result


@each_form
@pytest.mark.parametrize("name", first(1, ["threads", "processes", "signals", "files", "sockets"]))
def test_a_program_finds_linux_on_several_vcpus(name, form):
    assert run(musl_program(name), form, harts=3).stdout == "done\n"


@pytest.mark.parametrize("form", [VM, ZION])
def test_vcpus_run_side_by_side_as_far_as_allowed(form):
    one, four = (
        run(musl_program("parallel"), form | {"vm.vcpus": most}, harts=4).metrics["work_seconds"]
        for most in (1, 0)
    )
    assert one / four == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize(
    "form", [VM, VM | {"platform": "nanhu"}, ZION | {"platform": "unmatched"}], ids=str
)
def test_64_guests_take_turns_with_or_without_vmids(form):
    busy = {"enclaves": 64, "harts": 2, "scheduler.tick": "50us", "memory.pool": "64MiB"}
    result = run("rv8/sha512", form | busy, args=40)
    assert [each.exit_code for each in result.enclaves] == [0] * 64
    assert result.counters["enclaves.peak_live"] == result.counters["enclaves.completed"] == 64
    assert result.counters["exits.timer"] > 64


@each_form
def test_guests_keep_their_own_data_on_the_disk(form):
    small = {"memory.region": "10MiB", "runtime.pages": "4KiB", "disk.size": "16MiB"}
    result = run(musl_program("guest"), form | small, args="disk", enclaves=2)
    assert result.counters["disk.requests"] > 200 and result.counters["disk.failures"] == 0
    assert result.counters.get("zion.validated_edits", 0) == (2 * 33 if "zion.path" in form else 0)


def test_a_file_that_fits_the_cache_reaches_the_disk_only_when_synced():
    def written(sync):
        result = run(
            "disk/sequential",
            ZION | {"param.buffer": "512KiB", "param.sync": sync, "param.cached": 1},
        )
        return result.counters["disk.bytes"]

    assert (written(0), written(1)) == (0, 512 << 10)


@each_form
@pytest.mark.parametrize("harts", first(1, [2, 1]))
def test_a_connection_crosses_the_network_device(form, harts):
    settings = QUICK | form | {"workload": musl_program("sockets"), "harts": harts}
    job = job_for(settings | {"args": "server"})
    (client,) = job_for(
        settings | {"args": "client", "tee": "none", "runtime.port": "user"}
    ).programs
    result = measure(replace(job, programs=[replace(job.programs[0], client=client)]))
    assert (result.stdout, result.reason, result.exit_code) == ("done\n", None, 0)
    assert result.counters["net.bytes"] > 1 << 20 and result.counters["net.failures"] == 0


@each_form
def test_a_privileged_instruction_is_illegal_in_a_program(form):
    result = teesim.run(musl_program("guest"), QUICK | form, args="privileged")
    assert result.exit_code == 132 and "illegal instruction" in result.reason


def test_a_guest_gets_its_report_and_random_numbers(tmp_path):
    (tmp_path / "nonce").write_bytes(hashlib.sha256(b"inner").digest())
    asked = {"runtime.verify": True, "attestation.nonce": "outer", "stdin": tmp_path / "nonce"}
    results = [run(musl_program("guest"), ZION | asked, args="trust", seed=seed) for seed in (1, 2)]
    attestation = results[0].enclaves[0].attestation
    report = bytes.fromhex(results[0].stdout.split()[0])
    assert attestation.rejection is None
    assert verify(report, bytes.fromhex(attestation.measurement), "inner") is None
    assert len({draw for each in results for draw in each.stdout.split()[1:]}) == 4


@pytest.mark.parametrize(("block", "step"), [(256, 2), (64, 4)])
def test_each_stage_of_allocation_comes_as_often_as_its_size_says(block, step):
    sizes = {"zion.block": f"{block}KiB", "zion.pool_step": f"{step}MiB"}
    few, many = (
        run("micro/exits", ZION | sizes, args=["fault", pages]).counters for pages in (1024, 3072)
    )
    page, new_block, growth = (
        many.get(name, 0) - few.get(name, 0)
        for name in ("exits.page_fault", "exits.block_fault", "exits.pool_fault")
    )
    assert page + new_block + growth == pytest.approx(2048, abs=2)
    assert new_block + growth == pytest.approx(8192 / block, abs=1)
    assert growth == 8 // step


@pytest.mark.parametrize("form", [VM, ZION])
def test_guests_that_use_up_the_pool_are_told_so(form):
    result = teesim.run("micro/exits", QUICK | form | {"memory.pool": "4MiB"}, args="fault 2048")
    assert result.status == "error" and re.search("out of memory.*memory.pool", result.reason)


def test_what_each_way_adds_to_an_exit():
    def trip(settings):
        result = run("micro/exits", settings)
        ends = result.metrics["device_exit_cycles"] + result.metrics["device_entry_cycles"]
        assert (
            200 < result.counters["exits.device"] < 240
            and ends < result.metrics["device_trip_cycles"]
        )
        return result.counters["traps.exceptions"] / result.counters["exits.device"], ends

    forms = [VM, ZION, ZION | {"zion.path": "long"}, ZION | {"zion.shared_vcpu": False}]
    normal, short, long, by_calls = map(trip, forms)
    assert normal < short < long and short < by_calls
    assert [round(each[0] - short[0]) for each in (normal, by_calls)] == [-1, 2]


@each_form
def test_the_engines_agree(form):
    small = {"workload": "disk/sequential", "args": "8192 8192 1 1", "scheduler.tick": "1ms"}
    report = assert_engines_agree(QUICK | form | small | {"memory.pool": "32MiB", "harts": 2})
    assert report["whole"]["counters"]["disk.bytes"] == 8192


@pytest.mark.parametrize("seed", first(2, range(12)))
def test_random_calls_of_the_host_disturb_no_guest(seed):
    arguments, output = TINY_RV8["rv8/qsort"]
    form = ZION | (OTHER_WAYS if seed % 2 else {}) | {"zion.pool_step": "2MiB", "seed": seed}
    job = job_for(
        QUICK | form | {"workload": "rv8/qsort", "args": arguments, "memory.pool": "32MiB"}
    )
    simulation = simulate(
        replace(
            job,
            auditor=guest.build_host(
                [f"{GUESTS}/host/meddler.c", "tests/designs/zion/guests/meddling.c"], "zion"
            ),
        )
    )
    log = read_log(simulation.console)
    assert (simulation.report["violation"], log.failures, log.exit_codes) == (
        None,
        [],
        {1: 0, 2: 0},
    )
    assert log.stdout[1] == log.stdout[2] == f"{output}\n".encode()
    assert int.from_bytes(log.stdout[0], "little") > 100, "many calls should work"


@pytest.mark.needs("qemu-system-riscv64")
@each_form
def test_the_same_images_use_qemus_own_disk(tmp_path, form):
    small = {"workload": "disk/sequential", "args": "4194304 65536 0", "memory.region": "6MiB"}
    job = job_for(QUICK | form | small | {"memory.pool": "64MiB", "disk.size": "8MiB"})
    assert boot(stock.qemu_command, job, tmp_path).exit_codes == {1: 0}
    assert (tmp_path / "disk").read_bytes()[:8] == b"\xff" * 8


@pytest.mark.needs("dtc")
@each_form
def test_the_same_images_run_on_stock_spike(tmp_path, form):
    job = job_for(QUICK | form | {"workload": "micro/hello", "memory.pool": "64MiB", "enclaves": 2})
    assert boot(stock.spike_command, job, tmp_path).stdout[2] == b"hello\n"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (VM | {"core.hypervisor": False}, "core.hypervisor=true"),
        (ZION | {"runtime.port": "user"}, "runtime.port=supervisor"),
        (ZION | {"pmp.entries": 5}, "6 PMP entries"),
        (ZION | {"iopmp.entries": 3}, "4 iopmp.entries"),
    ],
)
def test_it_says_what_it_needs(settings, reason):
    result = teesim.run("micro/hello", QUICK | settings)
    assert result.status == "unsupported" and reason in result.reason


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory.reclaim": "2MiB"}, "the host keeps whatever"),
        ({"zion.block": "32KiB", "memory.pool": "16GiB"}, "raise zion.block"),
        ({"disk.bandwidth": 200}, "give a unit"),
    ],
)
def test_what_a_guest_cannot_take_is_refused(settings, message):
    with pytest.raises(teesim.InputError, match=message):
        job_for(ZION | {"workload": "micro/hello"} | settings)
