"""SERVAS's encrypted images, as firmware/common/designs/servas/hosted.h describes them."""

import ctypes
import functools
import struct
from dataclasses import replace
from hashlib import sha256

from teesim.build.cache import Artefact
from teesim.build.cross import build_zig_library
from teesim.designs.servas.layouts import ImageHeader
from teesim.jobs.component import Values
from teesim.jobs.images import PAGE

_CIPHER = "firmware/monitor/designs/servas/ascon.zig"


@functools.cache
def _cipher() -> ctypes.CDLL:
    return ctypes.CDLL(str(build_zig_library(_CIPHER)))


def derive_key(cpu_key: int | bytes, purpose: str, material: bytes = b"") -> bytes:
    """As the monitor does. A simulated chip's key is `rvas.cpu_key` and its complement."""
    chip = cpu_key if isinstance(cpu_key, bytes) else struct.pack("<Qq", cpu_key, ~cpu_key)
    return sha256(chip + purpose.encode() + b"\0" + material).digest()[:16]


def shared_size(runtime: Artefact, settings: Values) -> int:
    """The whole pages before its first data."""
    data = runtime.elf.address_of("calls_start")
    return data // PAGE * PAGE if settings["servas.share_code"] else 0


def sealed_image(runtime: Artefact, launch_digest: bytes, settings: Values) -> bytes:
    plain = runtime.elf.flat_image()
    header = ImageHeader(bytes(16), bytes(16), shared_size(runtime, settings), launch_digest)
    associated = bytes(header)[len(header.nonce + header.tag) :]
    nonce = sha256(associated + plain).digest()[:16]
    text, tag = ctypes.create_string_buffer(plain, len(plain)), ctypes.create_string_buffer(16)
    _cipher().ascon_encrypt(
        *(text, ctypes.c_size_t(len(plain)), associated, ctypes.c_size_t(len(associated))),
        *(derive_key(settings["rvas.cpu_key"], "image"), nonce, tag),
    )
    return bytes(replace(header, nonce=nonce, tag=tag.raw)) + text.raw
