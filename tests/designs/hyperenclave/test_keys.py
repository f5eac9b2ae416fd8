"""The TPM's key in what `teesim firmware` writes."""

from teesim.jobs import keys
from teesim.measure.attestation import verify_quote
from teesim.workflows.firmware import write_images
from teesim.workflows.run import job_for
from tests.support.boards import ATTESTED, booted, check_signed


def test_the_tpm_has_the_users_key(tmp_path):
    keys.secret_in(tmp_path / "mine", "tpm")
    write_images(job_for(ATTESTED, {"tee": "hyperenclave"}), tmp_path, tmp_path / "mine")
    log = booted(tmp_path, tee="hyperenclave")
    check_signed(log.quote, tmp_path / "mine/tpm.pem")
    assert "not signed" in verify_quote(log.quote + log.monitor_key, b"", b"", "n")
