"""SERVAS's monitor on OpenSBI, with enclaves in processes of Linux."""

import pytest

import teesim
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import TINY_RV8, musl_program
from tests.support.flaws import with_flaw

pytestmark = pytest.mark.needs("mmdebstrap")

LINUX = {"tee": "servas", "host": "linux", "runtime.verify": False}


def run(workload, settings=None, **named):
    result = teesim.run(workload, LINUX | (settings or {}), **named)
    assert (result.status, result.exit_code) == ("ok", 0), (result.reason, result.stdout)
    assert result.checker == "active"
    return result


def test_linux_interrupts_enclaves_whose_pages_it_swaps():
    arguments, output = TINY_RV8["rv8/qsort"]
    swapping = {"runtime.pages": "4KiB", "servas.resident": "64KiB"}
    attested = {"runtime.verify": True, "attestation.nonce": "n"}
    result = run("rv8/qsort", swapping | attested, args=arguments, enclaves=2)
    assert output in result.stdout and result.counters["enclaves.completed"] == 2
    assert [each.attestation.rejection for each in result.enclaves] == [None, None]
    for counter in ("scheduler.preemptions", "servas.swapped_in_pages", "servas.reused_code_pages"):
        assert result.counters[counter] > 0


def test_a_minimal_enclave_on_linuxs_own_tables_is_entered_with_no_fence():
    few, many = (run("micro/minimal", {"param.operations": n}, place="host") for n in (1, 19))
    entries = many.counters["scheduler.entries"] - few.counters["scheduler.entries"]
    assert entries >= 18
    assert many.counters["tlb.fences"] - few.counters["tlb.fences"] < 2 * entries / 3
    cycles = many.metrics
    assert cycles["null_call_cycles"] < cycles["enter_cycles"] < cycles["create_cycles"]


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["threads", "processes"])
def test_a_program_finds_linux_on_two_harts(name):
    assert run(musl_program(name), harts=2).stdout == "done\n"


@pytest.mark.thorough
@pytest.mark.parametrize("mechanism", ["copy", "shared"])
def test_enclaves_pass_messages(mechanism):
    run("comm/producer-consumer", {"comm.mechanism": mechanism})


@pytest.mark.thorough
def test_redis_answers_a_client_that_is_a_process():
    assert run("redis/benchmark", client="host").metrics["requests_per_second"] > 0


@pytest.mark.thorough
def test_nothing_left_from_the_boot_shares_the_papers_slow_core():
    """A load that hits takes 4 cycles, and Linux's ticks add a little."""
    slow = {"platform": "cva6", "core.frequency": "125MHz", "mee.engine": "none", "place": "host"}
    assert run("micro/chase", slow | {"param.buffer": "4KiB"}).metrics["read_cycles"] < 7


@pytest.mark.thorough
def test_the_checker_watches_a_switch_to_a_process():
    job = job_for(LINUX | {"workload": "micro/chase", "param.buffer": "4KiB"})
    seen = [measure(with_flaw(job, flaw)).status for flaw in (None, "floating point is kept")]
    assert seen == ["ok", "violation"]
