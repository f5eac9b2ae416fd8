"""The verifier of the monitor's reports. firmware/common/abi.h says what is hashed and signed."""

import functools
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

REPORT_SIZE = 128
# A stand-in for a secret in the chip: the key is this text's digest, so anyone can sign.
DEVICE_KEY_SEED = b"teesim's stand-in device key"


@functools.cache
def _device_key() -> ec.EllipticCurvePublicKey:
    secret = int.from_bytes(sha256(DEVICE_KEY_SEED).digest(), "big")
    return ec.derive_private_key(secret, ec.SECP256R1()).public_key()


def expected_measurement(runtime_image: bytes, user_mode: bool, launch_digest: bytes) -> bytes:
    return sha256(sha256(runtime_image).digest() + bytes([user_mode]) + launch_digest).digest()


def verify(report: bytes, measurement: bytes, nonce: str) -> str | None:
    """Gives the reason for rejecting the report, or None if it holds."""
    if len(report) != REPORT_SIZE:
        return f"the report has {len(report)} bytes, not {REPORT_SIZE}"
    measured, answered, r, s = (report[start : start + 32] for start in range(0, REPORT_SIZE, 32))
    signature = utils.encode_dss_signature(int.from_bytes(r, "big"), int.from_bytes(s, "big"))
    try:
        _device_key().verify(signature, measured + answered, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return "the report is not signed with the device's key"
    if answered != sha256(nonce.encode()).digest():
        return "the report answers another nonce"
    if measured != measurement:
        return f"the enclave measures {measured.hex()}, not {measurement.hex()}"
    return None
