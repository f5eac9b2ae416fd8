"""Signs the runtime's modules, so that the manager accepts them."""

import hashlib
from dataclasses import replace

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from teesim.build.cache import Artefact
from teesim.build.runtime import Module
from teesim.jobs.keys import private_key


def signed(modules: list[Module], manager: Artefact, secret: bytes) -> list[Module]:
    """The key differs with every image, since a module works only with those that it was linked
    against."""
    images = b"".join([manager.elf.flat_image(), *(module.image for module in modules)])
    key = private_key(hashlib.sha256(secret + images).digest()[1:])
    point = key.public_key().public_numbers()
    algorithm = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)

    def sign(module: Module) -> Module:
        image = module.program.elf.flat_image()
        r, s = utils.decode_dss_signature(key.sign(image, algorithm))
        return replace(module, image=image + _pair(r, s), key=_pair(point.x, point.y))

    return list(map(sign, modules))


def _pair(first: int, second: int) -> bytes:
    return first.to_bytes(32) + second.to_bytes(32)
