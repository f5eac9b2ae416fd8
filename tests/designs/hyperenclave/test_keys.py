"""The TPM's key in what `teesim firmware` writes, and what a later boot can learn from the TPM."""

import hashlib
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric import ec

from teesim.build import guest
from teesim.jobs import keys
from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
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


def test_a_boot_that_measures_nothing_can_neither_draw_the_root_key_nor_replay_a_launch():
    point = {"workload": "micro/hello", "tee": "hyperenclave"}
    monitor_key = read_log(simulate(job_for(point)).console).monitor_key
    host = guest.build_host(["tests/designs/hyperenclave/guests/unmeasured.c"], "hyperenclave")
    job = replace(job_for(point | {"runtime.verify": False}), auditor=host)
    printed = read_log(simulate(job).console).stdout[0]
    drawn, host_pcr = printed[:32], printed[32:]
    attesting = int.from_bytes(hashlib.sha256(drawn + b"\0").digest())
    public = ec.derive_private_key(attesting, ec.SECP256R1()).public_key().public_numbers()
    assert public.x.to_bytes(32) + public.y.to_bytes(32) != monitor_key
    assert len(monitor_key) == 64 and any(host_pcr)
