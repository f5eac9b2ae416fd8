"""What a trap must carry out, keep or drop, under each design and port."""

import pytest

import teesim
from tests.support import first, musl_program

FORMS = [
    {"tee": "coffer", "memory.fragmentation": 1, "lpmp.addressing": "tor"},
    {"tee": "dep-tee"},
    {"tee": "hyperenclave", "hyperenclave.mode": "gu"},
    {"tee": "servas"},
    {"tee": "zion"},
    {"tee": "coffer", "runtime.port": "user", "harts": 2},
    {"tee": "hyperenclave", "hyperenclave.mode": "hu"},
    {"tee": "hyperenclave", "hyperenclave.mode": "p"},
    {"tee": "zion", "zion.path": "long"},
    {"tee": "none", "place": "host"},
    *({"tee": tee} for tee in ("none", "keystone", "penglai", "vm")),
]
every_form = pytest.mark.parametrize(
    "form", first(5, FORMS), ids=lambda form: "-".join(map(str, form.values()))
)


def run(name, settings):
    result = teesim.run(musl_program(name), {"runtime.verify": False} | settings)
    assert (result.status, result.exit_code, result.stdout) == ("ok", 0, ""), result.reason
    return result


@every_form
def test_no_reservation_outlives_a_switch(form):
    run("reservations", form)


@every_form
def test_firmware_carries_out_misaligned_accesses(form):
    assert run("misaligned", form).counters["traps.misaligned"] > 200


@pytest.mark.needs("mmdebstrap")
@pytest.mark.parametrize("tee", first(1, ["none", "coffer", "penglai"]))
@pytest.mark.parametrize("name", ["misaligned", "reservations"])
def test_both_hold_under_linux(name, tee):
    run(name, {"host": "linux", "tee": tee, "limit.instructions": "5G"})


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_a_core_with_zicclsm_traps_only_on_a_misaligned_atomic(engine):
    counters = run("misaligned", {"platform": "d1", "tee": "none", "engine": engine}).counters
    assert counters["traps.misaligned"] == 1


def test_a_misaligned_access_may_fault_in_lpmp_with_the_fewest_entries():
    tight = {"memory.chunk": "4KiB", "runtime.pages": "4KiB", "memory.pool": "16MiB"}
    tight |= {"memory.fragmentation": 1, "pmp.entries": 4, "pmp.cached_in_tlb": False}
    assert run("misaligned", tight).counters["lpmp.faults"] > 100
