"""ZION where KVM reaches the guest through its proxy: its flaws, and its other forms."""

import pytest

import teesim
from teesim.measure.running import measure
from teesim.workflows.run import job_for
from tests.support.flaws import with_flaw

pytestmark = pytest.mark.needs("mmdebstrap")

ZION = {"tee": "zion", "host": "linux", "memory.region": "128MiB", "limit.instructions": "4G"}
OTHER_WAYS = {"zion.path": "long", "zion.shared_vcpu": False, "zion.shared_table": "validated"}


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ("a guest's entries outlast its exit", "the host can still reach"),
        ("a call hands on a register", "the host was handed register x1 "),
    ],
)
def test_the_checker_finds_a_flaw(flaw, reason):
    result = measure(with_flaw(job_for(ZION | {"workload": "micro/hello"}), flaw))
    assert result.status == "violation" and reason in result.reason


@pytest.mark.thorough
def test_the_long_path_calls_and_a_validated_table_carry_a_disk():
    small = {"param.buffer": "256KiB", "disk.size": "32MiB"}
    result = teesim.run("disk/sequential", ZION | OTHER_WAYS | small)
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active"), result.reason
    assert result.counters["zion.validated_edits"] >= 64


@pytest.mark.thorough
def test_a_guest_that_uses_up_the_pool_is_told_so():
    result = teesim.run("micro/hello", ZION | {"memory.pool": "32MiB"})
    assert result.status == "error" and "memory.pool" in result.reason


@pytest.mark.thorough
def test_the_report_covers_the_saved_guest():
    asked = {"attestation.nonce": "fresh", "limit.instructions": "20G"}
    result = teesim.run("micro/hello", ZION | asked)
    assert (result.status, result.enclaves[0].attestation.rejection) == ("ok", None), result.reason
