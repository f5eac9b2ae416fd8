"""Names for a job's addresses, and addresses for names, across all the images that it runs."""

import ctypes
import functools
import re

from teesim.build.cache import Artefact
from teesim.common.errors import InputError, blaming, unknown
from teesim.common.layouts import RUNTIME_BASE
from teesim.jobs.images import is_elf
from teesim.jobs.job import Job


def images_of(job: Job, enclave: int) -> list[tuple[Artefact, int]]:
    """Each with what is added to its addresses, the likeliest first. Enclave 0 is the host."""
    images = []
    if job.programs:
        program = job.programs[(enclave - 1) % len(job.programs)]
        if enclave:
            images.append((program.executable, program.executable.elf.load_offset))
        parts = [program.runtime, *(module.program for module in program.modules)]
        images += [(part, RUNTIME_BASE) for part in parts]
    others = [
        *job.files.get("symbols", []),
        *job.files.get("kernel", []),
        job.host and job.host.image,
        job.firmware,
    ]
    return images + [(file, file.elf.firmware_offset) for file in others if file and is_elf(file)]


@functools.cache
def _cxx_library() -> ctypes.CDLL:
    """The simulator needs it too, so it is wherever a job runs."""
    library = ctypes.CDLL("libstdc++.so.6")
    library.__cxa_demangle.restype = ctypes.c_void_p
    return library


@functools.cache
def readable(name: str) -> str:
    library = _cxx_library()
    if name.startswith("_Z") and (text := library.__cxa_demangle(name.encode(), None, None, None)):
        name = ctypes.string_at(text).decode(errors="replace")
        library.free(ctypes.c_void_p(text))
        return re.sub(r"::h[0-9a-f]{16}$", "", name)  # Rust mangles likewise, and adds a hash
    return re.sub(r"\(.*\)", "", name)  # Zig puts a generic's arguments in its name


def symbol_at(job: Job, enclave: int, address: int) -> str | None:
    found = (file.elf.symbol_at(address - offset) for file, offset in images_of(job, enclave))
    name = next(filter(None, found), None)
    return name and readable(name)


def place_of(job: Job, enclave: int, address: int) -> str | None:
    """The function, and in a monitor with a user's plug-in also the line."""
    line = job.firmware.elf.line_at(address) if job.programs else None
    return ", ".join(filter(None, [symbol_at(job, enclave, address), line])) or None


def region_bound(job: Job, key: str) -> str:
    """`roi.begin` or `roi.end`, as the simulator reads it."""
    kind, _, name = str(job.point.settings[key]).partition(":")
    if kind not in ("symbol", "pc"):
        return str(job.point.settings[key])
    with blaming(key):
        address = int(name, 16) if kind == "pc" else _address_of(job, name.strip())
        if address % 2:
            raise InputError(f"no instruction lies at {address:#x}, which is odd")
    return f"pc:{address}"


def _address_of(job: Job, name: str) -> int:
    images = [(file.elf, offset) for file, offset in images_of(job, 1)]
    for elf, offset in images:
        if name in elf.symbols:
            return elf.address_of(name) + offset
    for elf, offset in images:
        for mangled in elf.symbols:
            if name in (readable(mangled), readable(mangled).partition("(")[0]):
                return elf.address_of(mangled) + offset
    known = [readable(known) for elf, _ in images for known in elf.symbols]
    raise unknown("symbol", name, known, "if its file is stripped, give another as symbols")
