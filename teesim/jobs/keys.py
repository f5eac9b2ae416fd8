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
from cryptography.hazmat.primitives.asymmetric import ec

from teesim.common.errors import InputError
from teesim.common.layouts import DEVICE_FUSE, DIGEST_SIZE, TPM_FUSE, Fuse
from teesim.common.reading import read_file

CPU_KEY_SIZE = 16
_FUSES = {"device": DEVICE_FUSE, "tpm": TPM_FUSE}


def stand_in(name: str, seed: int) -> bytes:
    """Anyone can work it out, so that runs repeat. As read_fuse() does in the monitor."""
    label = Fuse.read(bytes(Fuse(_FUSES.get(name, name.encode()), b""))).label
    return sha256(label + seed.to_bytes(8, "little")).digest()


def private_key(secret: bytes) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(secret), ec.SECP256R1())


def _fresh_pem() -> bytes:
    from cryptography.hazmat.primitives import serialization  # slow, and only a board needs it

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
    from cryptography.hazmat.primitives import serialization

    pem = _read_or_make(path := folder / f"{name}.pem", _fresh_pem)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(pem, password=None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
            return key.private_numbers().private_value.to_bytes(DIGEST_SIZE)
    raise InputError(f"{path}: give a private key on P-256, in PEM and with no password")


def cpu_key_in(folder: Path) -> bytes:
    path = folder / "cpu.key"
    text = _read_or_make(path, lambda: f"{secrets.token_hex(CPU_KEY_SIZE)}\n".encode()).strip()
    if not re.fullmatch(b"[0-9a-fA-F]{%d}" % (2 * CPU_KEY_SIZE), text):
        raise InputError(f"{path}: give the chip's {CPU_KEY_SIZE} bytes in hexadecimal")
    return bytes.fromhex(text.decode())


def with_fuses_programmed(image: bytes, folder: Path) -> bytes:
    for name, label in _FUSES.items():
        if (blank := bytes(Fuse(label, b""))) in image:
            image = image.replace(blank, bytes(Fuse(label, secret_in(folder, name))))
    return image
