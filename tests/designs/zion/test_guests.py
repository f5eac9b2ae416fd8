"""ZION's confidential guests, which the monitor runs."""

import hashlib
from dataclasses import replace

import pytest

import teesim
from teesim.build import guest
from teesim.common.sources import catalogue
from teesim.jobs.monitor import map_defines
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.measure.attestation import verify
from teesim.workflows.run import job_for
from tests.support import GUESTS, TINY_RV8, first, musl_program
from tests.support.virtual_machines import (
    QUICK,
    SMALL_DISK,
    GuestCases,
    assert_64_guests_take_turns,
    run,
)

ZION = {"tee": "zion"}
OTHER_WAYS = {"zion.path": "long", "zion.shared_vcpu": False, "zion.shared_table": "validated"}
OTHERWISE = ZION | OTHER_WAYS | {"zion.block": "32KiB"}


class TestConfidentialGuests(GuestCases):
    DESIGN, CHECKER = ZION, "active"

    @pytest.fixture(params=[ZION, OTHERWISE], ids=["default", "otherwise"])
    def form(self, request):
        return request.param


def test_64_guests_take_turns():
    assert_64_guests_take_turns(ZION | {"platform": "unmatched"})


@pytest.mark.parametrize(
    ("form", "edits"), [(ZION, 0), (OTHERWISE, 33)], ids=["direct", "validated"]
)
def test_the_monitor_validates_each_shared_page_only_if_asked(form, edits):
    result = run(musl_program("guest"), form | SMALL_DISK, args="disk")
    assert result.counters.get("zion.validated_edits", 0) == edits


def test_a_file_that_fits_the_cache_reaches_the_disk_only_when_synced():
    def written(sync):
        result = run(
            "disk/sequential",
            ZION | {"param.buffer": "512KiB", "param.sync": sync, "param.cached": 1},
        )
        return result.counters["disk.bytes"]

    assert (written(0), written(1)) == (0, 512 << 10)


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


def test_samples_count_exits_from_before_the_first():
    result = run("micro/exits", ZION | {"trace.interval": "100us"})
    assert sum(each["exits.device"] for each in result.samples) == result.counters["exits.device"]


def test_what_each_way_adds_to_an_exit():
    def trip(settings):
        result = run("micro/exits", settings)
        ends = result.metrics["device_exit_cycles"] + result.metrics["device_entry_cycles"]
        assert (
            200 < result.counters["exits.device"] < 240
            and ends < result.metrics["device_trip_cycles"]
        )
        return result.counters["traps.exceptions"] / result.counters["exits.device"], ends

    forms = [ZION, ZION | {"zion.path": "long"}, ZION | {"zion.shared_vcpu": False}]
    short, long, by_calls = map(trip, forms)
    assert short < long and short < by_calls and round(by_calls[0] - short[0]) == 2
    if "vm" in catalogue("configs/tees"):
        normal = trip({"tee": "vm"})
        assert normal < short and round(normal[0] - short[0]) == -1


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
                [f"{GUESTS}/host/meddler.c", "tests/designs/zion/guests/meddling.c"],
                "zion",
                map_defines(job.point.settings),
            ),
        )
    )
    log = read_log(simulation.console)
    assert (simulation.report.violation, log.failures, log.exit_codes) == (
        None,
        [],
        {1: 0, 2: 0},
    )
    assert log.stdout[1] == log.stdout[2] == f"{output}\n".encode()
    assert int.from_bytes(log.stdout[0], "little") > 100, "many calls should work"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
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
