"""lpmp.handler=published: the algorithm of COFFER's own monitor."""

import pytest

import teesim
from teesim.common.sources import ROOT
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support import SCATTERED, musl_program
from tests.support.audits import PHYSICAL, breached
from tests.support.flaws import with_flaw

PUBLISHED = {"lpmp.handler": "published"}
FLUSHED = SCATTERED | PUBLISHED | {"lpmp.flush": "all", "runtime.verify": False}
ACCESSES = 5000


def random_access(mib, settings=None):
    result = teesim.run("micro/random", FLUSHED | (settings or {}), args=[mib, ACCESSES])
    assert (result.status, result.exit_code) == ("ok", 0), result.reason
    assert (result.checker == "active") == result.settings["pmp.enforce"]
    return result


def instructions_a_fault(mib, handler):
    quiet, storm = (
        random_access(mib, {"lpmp.handler": handler, "pmp.enforce": on}) for on in (False, True)
    )
    assert quiet.counters["lpmp.faults"] == 0
    return (storm.instructions - quiet.instructions) / storm.counters["lpmp.faults"]


@pytest.mark.parametrize("port", ["supervisor", "user"])
def test_code_is_marked_before_its_first_fetch(port):
    ours, theirs = (
        random_access(16, {"lpmp.handler": each, "runtime.port": port}).counters
        for each in ("teesim", "published")
    )
    assert (ours["lpmp.fetch_faults"], theirs["lpmp.fetch_faults"]) == (1, 0)


def test_without_the_split_data_evicts_code():
    assert random_access(16, {"lpmp.split": False}).counters["lpmp.fetch_faults"] > ACCESSES / 3


@pytest.mark.parametrize(("addressing", "data_regions"), [("auto", 5), ("tor", 1)])
def test_seven_napot_regions_fit_or_three_of_tor(addressing, data_regions):
    faults = random_access(16, {"lpmp.addressing": addressing}).counters["lpmp.faults"]
    assert faults == pytest.approx((1 - data_regions / 8) * ACCESSES, rel=0.05)


def test_a_fault_takes_longer_with_each_region_in_the_list():
    """It passes all 16 further regions as it looks for code, and half of them as it searches."""
    few, many = (instructions_a_fault(mib, "published") for mib in (16, 48))
    assert many - few > 2 * (16 + 8)
    assert few > 1.5 * instructions_a_fault(16, "teesim")


@pytest.mark.parametrize("split", [True, False])
def test_an_instruction_across_four_chunks_retires(split):
    settings = FLUSHED | {"lpmp.split": split, "pmp.entries": 5}
    result = teesim.run(musl_program("straddle"), settings, args=["code too"])
    assert (result.status, result.stdout) == ("ok", "done\n")


def test_the_audit_finds_no_more_and_a_policy_has_no_say():
    hasty = {"lpmp.policy": ROOT / "tests/designs/coffer/guests/hasty.c", "plugin.shortcut": 1}
    assert breached(PUBLISHED | hasty, tee="coffer") == PHYSICAL


@pytest.mark.thorough
@pytest.mark.needs("mmdebstrap")
def test_the_checker_watches_it_under_linux():
    job = job_for({"workload": "micro/hello", "host": "linux", "lpmp.handler": "published"})
    seen = [measure(with_flaw(job, flaw)).status for flaw in (None, "no flush at a switch")]
    assert seen == ["ok", "violation"]
