"""A platform's secrets: stand-ins in a simulation, and for a board those in a folder."""

import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from teesim.common.errors import InputError
from teesim.common.reading import read_file

SIZE, CPU_KEY_SIZE = 32, 16
# As in firmware/monitor/core/attestation/fuse.h.
_LABELS = {"device": b"teesim's device key", "tpm": b"teesim's TPM key", "modules": b"modules"}


def _label(name: str) -> bytes:
    return _LABELS[name].ljust(SIZE, b"\0")


def stand_in(name: str, seed: int) -> bytes:
    """Anyone can work it out, so that runs repeat."""
    return sha256(_label(name) + seed.to_bytes(8, "little")).digest()


def private_key(secret: bytes) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(secret), ec.SECP256R1())


def _fresh_pem() -> bytes:
    return ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _read_or_make(path: Path, fresh: Callable[[], bytes]) -> bytes:
    """A new file is its owner's alone, appears whole, and takes the place of no other."""
    if not os.path.lexists(path):
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent) as file, suppress(FileExistsError):
                file.write(fresh())
                file.flush()
                os.link(file.name, path)
                print(f"Made a fresh key, {path}. Keep it safe.", file=sys.stderr)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another --keys") from None
    return read_file(path)


def secret_in(folder: Path, name: str) -> bytes:
    pem = _read_or_make(path := folder / f"{name}.pem", _fresh_pem)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(pem, password=None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
            return key.private_numbers().private_value.to_bytes(SIZE)
    raise InputError(f"{path}: give a private key on P-256, in PEM and with no password")


def cpu_key_in(folder: Path) -> bytes:
    path = folder / "cpu.key"
    text = _read_or_make(path, lambda: f"{secrets.token_hex(CPU_KEY_SIZE)}\n".encode()).strip()
    if not re.fullmatch(b"[0-9a-fA-F]{%d}" % (2 * CPU_KEY_SIZE), text):
        raise InputError(f"{path}: give the chip's {CPU_KEY_SIZE} bytes in hexadecimal")
    return bytes.fromhex(text.decode())


def with_fuses_programmed(image: bytes, folder: Path) -> bytes:
    for name in ("device", "tpm"):
        if (blank := _label(name) + bytes(SIZE)) in image:
            image = image.replace(blank, _label(name) + secret_in(folder, name))
    return image
