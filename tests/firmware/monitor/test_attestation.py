"""The monitor's reports, against a verifier that shares no code with it."""

from functools import partial

import pytest

from teesim.measure import attestation
from teesim.measure.attestation import expected_measurement
from tests.support.cases import case_id, cases
from tests.support.scenarios import SCENARIOS, run_scenario, scenario_runtime

NONCE, DIGEST = "fresh ✓", (7).to_bytes(32, "little")
verify = partial(attestation.verify, seed=SCENARIOS.index("attestation"))


@pytest.mark.parametrize("settings", cases("ATTESTED"), ids=case_id)
def test_a_report_holds_for_just_that_enclave_and_nonce(settings):
    port = settings["runtime.port"]
    log = run_scenario("attestation", settings | {"runtime.verify": True})
    report, image, user = bytes(log.stderr[0]), scenario_runtime().elf.flat_image(), port == "user"
    measurement = expected_measurement(image, user, DIGEST)
    assert verify(report, measurement, NONCE) is None

    assert "another nonce" in verify(report, measurement, "fresh")
    assert "127 bytes" in verify(report[1:], measurement, NONCE)
    assert "not signed" in verify(report[:64] + bytes(64), measurement, NONCE)
    for other in (image + b"\0", user, DIGEST), (image, not user, DIGEST), (image, user, bytes(32)):
        assert measurement.hex() in verify(report, expected_measurement(*other), NONCE)
    for place in (0, 32, 64, 127):
        altered = report[:place] + bytes([report[place] ^ 1]) + report[place + 1 :]
        assert "not signed" in verify(altered, measurement, NONCE)
