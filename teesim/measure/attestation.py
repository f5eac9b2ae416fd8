"""The verifier of the monitor's reports. firmware/common/abi.h says what is hashed and signed."""

import functools
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from teesim.common.layouts import DIGEST_SIZE, KEY_SIZE, SIGNATURE_SIZE, Pcr, Report, TpmQuote
from teesim.jobs import keys

QUOTE_SIZE = TpmQuote.SIZE + KEY_SIZE


@functools.cache
def _key_of(name: str, seed: int) -> ec.EllipticCurvePublicKey:
    return keys.private_key(keys.stand_in(name, seed)).public_key()


def _is_signed(message: bytes, key: ec.EllipticCurvePublicKey) -> bool:
    """It ends in r and s."""
    signed, signature = message[:-SIGNATURE_SIZE], message[-SIGNATURE_SIZE:]
    r, s = divmod(int.from_bytes(signature), 1 << 256)
    try:
        key.verify(utils.encode_dss_signature(r, s), signed, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True


def expected_measurement(runtime_image: bytes, user_mode: bool, launch_digest: bytes) -> bytes:
    return sha256(sha256(runtime_image).digest() + bytes([user_mode]) + launch_digest).digest()


def verify(
    report: bytes, measurement: bytes, nonce: str, monitor_key: bytes | None = None, seed: int = 1
) -> str | None:
    """Gives the reason for rejecting the report, or None if it holds. A `monitor_key` stands in
    place of the device's, once verify_quote() has accepted it."""
    if len(report) != Report.SIZE:
        return f"the report has {len(report)} bytes, not {Report.SIZE}"
    key, whose = _key_of("device", seed), "device"
    if monitor_key:
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\4" + monitor_key)
        whose = "monitor"
    if not _is_signed(report, key):
        return f"the report is not signed with the {whose}'s key"
    said = Report.read(report)
    if said.nonce != sha256(nonce.encode()).digest():
        return "the report answers another nonce"
    if said.measurement != measurement:
        return f"the enclave measures {said.measurement.hex()}, not {measurement.hex()}"
    return None


def _flooded_pcr(measured: bytes) -> bytes:
    zeroes = bytes(DIGEST_SIZE)
    return sha256(sha256(zeroes + sha256(measured).digest()).digest() + zeroes).digest()


def verify_quote(quote: bytes, host_image: bytes, monitor_image: bytes, nonce: str) -> str | None:
    """Likewise, for a struct tpm_quote and then the monitor's key."""
    if len(quote) != QUOTE_SIZE:
        return f"the quote has {len(quote)} bytes, not {QUOTE_SIZE}"
    said, monitor_key = TpmQuote.read(quote), quote[TpmQuote.SIZE :]
    if not _is_signed(bytes(said), _key_of("tpm", 0)):
        return "the quote is not signed with the TPM's key"
    if said.nonce != sha256(nonce.encode()).digest():
        return "the quote answers another nonce"
    parts = {
        Pcr.PCR_HOST: ("host", host_image),
        Pcr.PCR_MONITOR: ("monitor", monitor_image),
        Pcr.PCR_KEY: ("monitor's key", monitor_key),
    }
    for pcr, (name, content) in parts.items():
        if not said.pcrs.startswith(_flooded_pcr(content), pcr * DIGEST_SIZE):
            return f"the TPM has measured another {name}"
    return None
