"""SERVAS's encrypted images, as teesim/servas.h and its hosted.h describe them."""

import ctypes
import functools
import re
import struct
from dataclasses import replace
from hashlib import sha256

from teesim.build.cache import Artefact
from teesim.build.cross import build_zig_library
from teesim.common.errors import InputError
from teesim.common.layouts import RUNTIME_BASE, RUNTIME_SIZE, Launch
from teesim.designs.servas.layouts import RANGE_END, SEALED_SIZE, ImageHeader
from teesim.jobs.component import Values
from teesim.jobs.images import PAGE
from teesim.jobs.launch import launch_digest

_CIPHER = "firmware/monitor/designs/servas/ascon.zig"
_UNSEALED = b"not yet sealed!\0"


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


def _encrypted(plain: bytes, associated: bytes, key: bytes, nonce: bytes) -> tuple[bytes, bytes]:
    """With its tag."""
    text, tag = ctypes.create_string_buffer(plain, len(plain)), ctypes.create_string_buffer(16)
    sizes = ctypes.c_size_t(len(plain)), ctypes.c_size_t(len(associated))
    _cipher().ascon_encrypt(text, sizes[0], associated, sizes[1], key, nonce, tag)
    return text.raw, tag.raw


def sealed(header: ImageHeader, plain: bytes, settings: Values, rest: bytes = b"") -> bytes:
    """Fills in the header's nonce and tag. The key of the `rest` comes from that nonce."""
    associated = bytes(header)[32:]
    nonce = sha256(associated + plain + sha256(rest).digest()).digest()[:16]
    text, tag = _encrypted(plain, associated, derive_key(settings["rvas.cpu_key"], "image"), nonce)
    return bytes(replace(header, nonce=nonce, tag=tag)) + text


def _open_part(packed: bytes) -> bytes:
    """The standard input, which is no part of the image."""
    extent = Launch.read(packed).standard_input
    return packed[extent.offset :][: extent.size].ljust((extent.size // 64 + 1) * 64, b"\0")


def sealed_image(runtime: Artefact, packed: bytes, settings: Values) -> bytes:
    header = ImageHeader(
        nonce=b"",
        tag=b"",
        shared_size=shared_size(runtime, settings),
        loaded_size=RUNTIME_SIZE,
        base=RUNTIME_BASE,
        range_size=(RANGE_END - RUNTIME_BASE) % 2**64,
        sealed_input=len(_open_part(packed)),
        launch_digest=launch_digest(packed),
    )
    return sealed(header, runtime.elf.flat_image(), settings, packed)


def sealed_input(image: bytes, packed: bytes, settings: Values) -> bytes:
    key = derive_key(settings["rvas.cpu_key"], "input", ImageHeader.read(image).nonce)
    parts = [_open_part(packed)]
    for number, start in enumerate(range(0, len(packed), SEALED_SIZE)):
        block = packed[start : start + SEALED_SIZE].ljust(SEALED_SIZE, b"\0")
        parts += _encrypted(block, b"", key, number.to_bytes(16, "little"))
    return b"".join(parts)


def with_images_sealed(executable: bytes, settings: Values) -> bytes:
    """Each that it carries, as SERVAS_UNSEALED describes."""
    content = bytearray(executable)
    for found in re.finditer(re.escape(_UNSEALED), executable):
        header = ImageHeader.read(executable, found.start())
        start = found.start() + ImageHeader.SIZE
        end = start + int.from_bytes(header.tag[:8], "little")
        if end > len(executable):
            raise InputError("an image marked SERVAS_UNSEALED is longer than its program")
        content[found.start() : end] = sealed(header, executable[start:end], settings)
    return bytes(content)
