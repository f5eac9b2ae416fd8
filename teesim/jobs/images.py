"""Where a firmware, a kernel and an initrd go in RAM."""

import itertools
import struct
from collections.abc import Mapping
from pathlib import Path

from teesim.build.cache import Artefact
from teesim.common.errors import InputError, blaming

KERNEL_OFFSET = 2 << 20  # as in Spike and QEMU
DEVICE_TREE_ADDRESS = 0xBFE00000  # as in QEMU
DEVICE_TREE_ROOM = 1 << 20  # firmware may make it longer where it lies
PAGE = 4096
NEXT_STAGE_ADDRESS = 0xBFFFE000  # the page below HANDOVER_BASE of firmware/common/layout.h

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


def htif_word(firmware: Artefact, name: str, ram: range) -> int:
    """The physical address of `tohost` or `fromhost`, or 0 if there is none."""
    if name not in firmware.elf.symbols:
        return 0
    address = firmware.elf.loaded_at(firmware.elf.address_of(name))
    if address not in ram or address + 7 not in ram:
        raise InputError(
            f"{firmware.path}: its {name} is at {address:#x}, outside RAM ({ram.start:#x} to "
            f"{ram.stop:#x}), where nothing listens; link it into RAM"
        )
    return address


def next_stage(ram: range, firmware: Artefact, files: Mapping[str, list[Artefact]]) -> bytes:
    """OpenSBI's fw_dynamic_info, which starts the kernel in S-mode. It is empty for firmware
    that boots nothing."""
    kernels = files.get("kernel", [])
    if not kernels and b"OpenSBI" not in firmware.content:
        return b""
    entries = (each.elf.loaded_at(each.elf.entry) for each in kernels if is_elf(each))
    version, supervisor_mode, options, boot_hart = 2, 1, 0, 0
    entry = next(entries, ram.start + KERNEL_OFFSET)
    return struct.pack("<8s5Q", b"OSBI", version, entry, supervisor_mode, options, boot_hart)


def place_images(
    ram: range, firmware: Artefact, files: Mapping[str, list[Artefact]]
) -> tuple[list[Load], range | None]:
    """Gives the bytes for each address, and where the initrd lies."""
    placed: list[tuple[Path | str, list[Load]]] = [(firmware.path, _segments(firmware, ram))]
    for name in ("tohost", "fromhost"):
        htif_word(firmware, name, ram)
    placed += [(file.path, _kernel(file, ram)) for file in files.get("kernel", [])]
    initrd = None
    for file in files.get("initrd", []):
        start = (DEVICE_TREE_ADDRESS - len(file.content)) // PAGE * PAGE
        initrd = range(start, start + len(file.content))
        placed.append((file.path, [(start, file.content)]))
    if info := next_stage(ram, firmware, files):
        placed.append(("the record of the next boot stage", [(NEXT_STAGE_ADDRESS, info)]))

    for (one, its_loads), (other, other_loads) in itertools.combinations(placed, 2):
        for (start, content), (other_start, more) in itertools.product(its_loads, other_loads):
            if start < other_start + len(more) and other_start < start + len(content):
                address = max(start, other_start)
                raise InputError(f"{one} and {other} both load at {address:#x}; move one")
    return [load for _, loads in placed for load in loads], initrd
