"""What a trap must carry out, keep or drop, under each design and port."""

import pytest

import teesim
from tests.support import first, musl_program
from tests.support.cases import DESIGNS, case_id, cases

FORMS = cases("SWITCHES")
OTHERS = [{"tee": tee} for tee in DESIGNS if all(form["tee"] != tee for form in FORMS)]
every_form = pytest.mark.parametrize(
    "form", first(len(FORMS), FORMS + cases("THOROUGH_SWITCHES") + OTHERS), ids=case_id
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
@pytest.mark.parametrize(
    "form", first(1, cases("UNDER_LINUX") + cases("THOROUGH_UNDER_LINUX")), ids=case_id
)
@pytest.mark.parametrize("name", ["misaligned", "reservations"])
def test_both_hold_under_linux(name, form):
    run(name, form | {"host": "linux", "limit.instructions": "5G"})


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_a_core_with_zicclsm_traps_only_on_a_misaligned_atomic(engine):
    counters = run("misaligned", {"platform": "d1", "engine": engine}).counters
    assert counters["traps.misaligned"] == 1
