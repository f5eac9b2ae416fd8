"""Boots the images that `teesim firmware` writes, as a board would."""

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from teesim.jobs.records import read_log
from teesim.jobs.simulation import simulate
from teesim.workflows.run import job_for

ATTESTED = {"workload": "micro/hello", "attestation.nonce": "n", "memory.pool": "128MiB"}


def booted(folder, **settings):
    images = {"firmware": folder / "firmware.elf", "initrd": folder / "initrd"}
    return read_log(simulate(job_for(images, settings, {"memory.pool": "128MiB"})).console)


def check_signed(message, pem):
    key = serialization.load_pem_private_key(pem.read_bytes(), None).public_key()
    signature = utils.encode_dss_signature(*map(int.from_bytes, (message[-64:-32], message[-32:])))
    key.verify(signature, message[:-64], ec.ECDSA(hashes.SHA256()))
