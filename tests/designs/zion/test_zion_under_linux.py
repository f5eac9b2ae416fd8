"""ZION's other forms, where KVM reaches the guest through its proxy."""

import pytest

import teesim

pytestmark = [pytest.mark.needs("mmdebstrap"), pytest.mark.thorough]

ZION = {"tee": "zion", "host": "linux", "memory.region": "128MiB", "limit.instructions": "4G"}
OTHER_WAYS = {"zion.path": "long", "zion.shared_vcpu": False, "zion.shared_table": "validated"}


def test_the_long_path_calls_and_a_validated_table_carry_a_disk():
    small = {"param.buffer": "256KiB", "disk.size": "32MiB"}
    result = teesim.run("disk/sequential", ZION | OTHER_WAYS | small)
    assert (result.status, result.exit_code, result.checker) == ("ok", 0, "active"), result.reason
    assert result.counters["zion.validated_edits"] >= 64


def test_a_guest_that_uses_up_the_pool_is_told_so():
    result = teesim.run("micro/hello", ZION | {"memory.pool": "32MiB"})
    assert result.status == "error" and "memory.pool" in result.reason


def test_the_report_covers_the_saved_guest():
    asked = {"attestation.nonce": "fresh", "limit.instructions": "20G"}
    result = teesim.run("micro/hello", ZION | asked)
    assert (result.status, result.enclaves[0].attestation.rejection) == ("ok", None), result.reason
