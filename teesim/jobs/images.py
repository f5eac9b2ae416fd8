"""Where a firmware, a kernel and an initrd go in RAM."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from teesim.build.cache import Artefact
from teesim.common.errors import InputError, blaming

KERNEL_OFFSET = 2 << 20  # as in Spike and QEMU
DEVICE_TREE_ADDRESS = 0xBFE00000  # as in QEMU
PAGE = 4096

Load = tuple[int, bytes]


def is_elf(file: Artefact) -> bool:
    return file.content.startswith(b"\x7fELF")


def _segments(file: Artefact, ram: range) -> list[Load]:
    with blaming(file.path):
        file.elf.check_firmware(ram)
    offset = file.elf.firmware_offset
    return [(offset + part.physical, part.content) for part in file.elf.segments if part.content]


def _kernel(file: Artefact, ram: range) -> list[Load]:
    if file.content.startswith(b"\x1f\x8b"):
        raise InputError(f"{file.path}: compressed; unpack it with gunzip")
    if not file.content:
        raise InputError(f"{file.path}: empty; give a kernel's image")
    if not is_elf(file):
        return [(ram.start + KERNEL_OFFSET, file.content)]
    with blaming(file.path):
        if file.elf.segments[0].physical not in ram:
            raise InputError("not linked to run in RAM; give the flat Image, and this as symbols")
    return _segments(file, ram)


def place_images(
    ram: range, firmware: Artefact, files: Mapping[str, list[Artefact]]
) -> tuple[list[Load], range | None]:
    """Gives the bytes for each address, and where the initrd lies."""
    placed: list[tuple[Path, list[Load]]] = [(firmware.path, _segments(firmware, ram))]
    placed += [(file.path, _kernel(file, ram)) for file in files.get("kernel", [])]
    initrd = None
    for file in files.get("initrd", []):
        start = (DEVICE_TREE_ADDRESS - len(file.content)) // PAGE * PAGE
        initrd = range(start, start + len(file.content))
        placed.append((file.path, [(start, file.content)]))

    for (one, its_loads), (other, other_loads) in itertools.combinations(placed, 2):
        for (start, content), (other_start, more) in itertools.product(its_loads, other_loads):
            if start < other_start + len(more) and other_start < start + len(content):
                address = max(start, other_start)
                raise InputError(f"{one} and {other} both load at {address:#x}; move one")
    return [load for _, loads in placed for load in loads], initrd
