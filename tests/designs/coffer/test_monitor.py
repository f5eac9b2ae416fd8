"""COFFER's monitor, and the checker against it with a safeguard left out."""

import re

import pytest

import teesim
from teesim.jobs.simulation import simulate
from teesim.measure.running import measure
from tests.support import SCATTERED, musl_program
from tests.support.flaws import flaws_of, with_flaw
from tests.support.random_calls import finds
from tests.support.scenarios import run_scenario, scenario_job


def test_coffer_needs_no_entry_for_another_enclave():
    result = teesim.run("micro/hello", enclaves=40)
    assert result.counters["enclaves.peak_live"] == result.counters["enclaves.completed"] == 40
    assert result.stdout == "hello\n"


def test_only_the_tees_pay_for_scrubbing():
    none, coffer = (
        teesim.run("micro/hello", {"runtime.verify": False}, tee=tee) for tee in ("none", "coffer")
    )
    lines = 2 * (2 << 20) // 64
    assert none.phases["destroy"] < lines < coffer.phases["destroy"] / 100
    assert coffer.phases["run"] == pytest.approx(none.phases["run"], rel=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"lpmp.flush": "all", "interleave.cycles": 20},
        {"lpmp.flush": "all", "pmp.entries": 3, "runtime.port": "user"},
        {"lpmp.flush": "page", "lpmp.addressing": "auto"},
    ],
)
def test_threads_on_several_harts_share_scattered_chunks(settings):
    log = run_scenario("threads_share_chunks", SCATTERED | {"memory.pool": "1GiB"} | settings)
    assert log.counters["lpmp.faults"] > (3000 if settings["lpmp.flush"] == "all" else 30)


def test_a_misaligned_access_may_fault_in_lpmp_with_the_fewest_entries():
    tight = {"memory.chunk": "4KiB", "runtime.pages": "4KiB", "memory.pool": "16MiB"}
    tight |= {"memory.fragmentation": 1, "pmp.entries": 4, "pmp.cached_in_tlb": False}
    result = teesim.run(musl_program("misaligned"), tight | {"runtime.verify": False})
    assert (result.status, result.exit_code, result.stdout) == ("ok", 0, ""), result.reason
    assert result.counters["lpmp.faults"] > 100


# fmt: off
CAUGHT = [
    ("no flush at a switch", "transfers",
     r"hart 0 .* the host can still reach .* enclave 1, through the .tlb entry"),
    ("no flush when a list changes", "revocation",
     r"hart [12] .* enclave 1 .* the host, through the dtlb .* from 0x40000000"),
    ("no shootdown", "revocation", r"hart [12] at pc .*: enclave 1 .* belongs to the host"),
    ("no shootdown for the host", "transfers", r"hart 1 .* the host made a load at .* enclave 1"),
    ("no scrubbing", "boundary", r"the host was given .* unscrubbed; .* was enclave 1"),
    ("an integer register is kept", "transfers", r"enclave 1 was handed register x1 .* the host"),
    ("floating point is kept", "random_calls", r"was handed register f0 .* the host"),
    ("a CSR is kept", "random_calls", r"was handed register sscratch .* the host"),
    ("chunks stay free", "capacity", r"enclave \d+ was assigned .* belongs to enclave 1"),
    ("anyone may transfer", "transfers", r"enclave 1 was to hand over .* belongs to enclave 2"),
]
# fmt: on


@pytest.mark.parametrize(("flaw", "scenario", "reason"), CAUGHT)
def test_a_safeguard_that_is_left_out_is_missed(flaw, scenario, reason):
    result = measure(with_flaw(scenario_job(scenario, {}), flaw))
    assert result.status == "violation" and re.search(reason, result.reason), result.reason


def test_the_same_image_with_every_safeguard_passes():
    report = simulate(with_flaw(scenario_job("transfers", {}), None)).report
    assert (report.ending, report.checker) == ("exit", "active")


def test_both_engines_stop_another_hart_at_the_same_point():
    fast, reference = (
        simulate(with_flaw(scenario_job("revocation", {"engine": engine}), "no shootdown"))
        for engine in ("fast", "reference")
    )
    assert fast.report == reference.report and fast.report.violation


@pytest.mark.parametrize("flaw", flaws_of("coffer"))
def test_random_calls_find_each_flaw(flaw):
    assert finds(flaw, {})
