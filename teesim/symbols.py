"""Names for a job's addresses, and addresses for names, across all the images that it runs."""

import re
from typing import TYPE_CHECKING

from teesim.elf import Elf
from teesim.errors import InputError, unknown
from teesim.images import is_elf
from teesim.sources import blaming, firmware_constant

if TYPE_CHECKING:
    from teesim.job import Job


def _images(job: "Job", enclave: int) -> list[tuple[Elf, int]]:
    """Each with what is added to its addresses, the likeliest first. Enclave 0 is the host."""
    images = []
    if job.programs:
        program = job.programs[(enclave - 1) % len(job.programs)]
        if enclave:
            images.append((program.executable.elf, program.executable.elf.load_offset))
        parts = [program.runtime, *(module.program for module in program.modules)]
        images += [(part.elf, firmware_constant("RUNTIME_BASE")) for part in parts]
    others = [*job.files.get("symbols", []), *job.files.get("kernel", []), job.host, job.firmware]
    return images + [
        (file.elf, file.elf.firmware_offset) for file in others if file and is_elf(file)
    ]


def symbol_at(job: "Job", enclave: int, address: int) -> str | None:
    found = (elf.symbol_at(address - offset) for elf, offset in _images(job, enclave))
    name = next(filter(None, found), None)
    return name and re.sub(r"\(.*\)", "", name)  # Zig puts a generic's arguments in its name


def region_bound(job: "Job", key: str) -> str:
    """`roi.begin` or `roi.end`, as the simulator reads it."""
    kind, _, name = str(job.point.settings[key]).partition(":")
    if kind not in ("symbol", "pc"):
        return str(job.point.settings[key])
    with blaming(key):
        address = int(name, 16) if kind == "pc" else _address_of(job, name.strip())
        if address % 2:
            raise InputError(f"no instruction lies at {address:#x}, which is odd")
    return f"pc:{address}"


def _address_of(job: "Job", name: str) -> int:
    images = _images(job, 1)
    for elf, offset in images:
        if name in elf.symbols:
            return elf.address_of(name) + offset
    known = [known for elf, _ in images for known in elf.symbols]
    raise unknown("symbol", name, known, "if its file is stripped, give another as symbols")
