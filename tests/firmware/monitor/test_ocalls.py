"""runtime.ocalls: output and a client's connections cross in a buffer of the host's."""

import re

import pytest

import teesim
from tests.support import first
from tests.support.audits import breached, outcome_of
from tests.support.cases import case_id, cases
from tests.support.segments import run_segments

OCALLS = {"runtime.ocalls": True}
SMALL = {"runtime.verify": False, "memory.region": "8MiB"}
every_design = pytest.mark.parametrize("design", cases("OCALLS"), ids=case_id)


def both_ways(workload, settings):
    """Without OCALLs, and then with them."""
    results = [teesim.run(workload, SMALL | settings | more) for more in ({}, OCALLS)]
    for each in results:
        assert (each.status, each.exit_code, each.checker) == ("ok", 0, "active"), each.reason
    return results


@every_design
def test_a_bad_call_is_refused_and_a_buffer_is_one_enclaves(design):
    run_segments("ocalls", design | OCALLS)


@every_design
def test_each_write_leaves_the_enclave_and_is_still_its_own(design):
    inside, outside = both_ways("micro/hello", design | {"enclaves": 2, "harts": 2})
    assert [each.stdout for each in outside.enclaves] == [each.stdout for each in inside.enclaves]
    assert outside.counters["scheduler.entries"] >= inside.counters["scheduler.entries"] + 2


@pytest.mark.needs("mmdebstrap")
@pytest.mark.parametrize("harts", first(1, [1, 3]))
@pytest.mark.parametrize("host", ["builtin", "linux"])
@pytest.mark.parametrize("design", first(1, cases("OCALLS")), ids=case_id)
def test_a_client_reaches_its_server_by_ocalls_alone(design, host, harts):
    """Each page is larger than the rings on the way."""
    few = {"param.operations": 8, "param.connections": 4, "param.page_size": "400KiB"}
    settings = {"host": host, "harts": harts, "client": "host", "memory.region": "64MiB"}
    result = teesim.run("lighttpd", SMALL | OCALLS | design | few | settings)
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active"), result.reason
    assert re.search(r"Complete requests: +8\nFailed requests: +0", result.stdout)
    assert result.counters["channels.bytes"] == 0
    assert result.counters["scheduler.entries"] > 8 * 400 // 16  # a message has at most 16 KiB


@pytest.mark.parametrize("design", first(1, cases("OCALLS")), ids=case_id)
def test_the_audit_finds_no_more(design):
    assert breached(design | OCALLS) == breached(design)
    assert outcome_of("victims_frame_is_given_as_buffer", design | OCALLS) == "blocked"
