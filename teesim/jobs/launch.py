"""An enclave's input, as firmware/runtime/loading/launch.h describes it."""

import functools
import hashlib
import io
import math
import os
import posixpath
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from teesim.build.cache import Artefact
from teesim.jobs.files import FOLDER, Entry, program_entry
from teesim.jobs.images import PAGE
from teesim.jobs.program import Program
from teesim.settings.declarations import MODULES

SYSTEM_CALLS = 472
NO_SEED = (1 << 64) - 1
HOST_PROCESS_MEMORY = 1 << 30
_BOOK_ENTRY_SIZE = 24  # for each page, in firmware/runtime/designs/servas/hosted/views.c
_SEALED = struct.Struct("<2Q32s")
_LAUNCH = struct.Struct(f"<11Q32s32s48s48s48s4Q256sQ64s{2 * len(MODULES)}Q{SYSTEM_CALLS}s")


def append(blob: bytearray, content: bytes, alignment: int) -> list[int]:
    """Gives its offset and size."""
    blob += bytes(-len(blob) % alignment)
    blob += content
    return [len(blob) - len(content), len(content)]


def nul_terminated(words: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(word) + b"\0" for word in words)


class _Packer:
    """Holds each content once, however many names it has."""

    def __init__(self) -> None:
        self.blob = bytearray(_LAUNCH.size)
        self._extents: dict[bytes, list[int]] = {}

    def add(self, content: bytes | Artefact) -> tuple[int, int, bytes]:
        """Gives its offset, size and digest."""
        file = content if isinstance(content, Artefact) else Artefact(Path(), content)
        digest = bytes.fromhex(file.digest)
        if digest not in self._extents:
            self._extents[digest] = append(self.blob, file.content, 64)
        offset, size = self._extents[digest]
        return offset, size, digest

    def sealed(self, content: bytes | Artefact) -> bytes:
        return _SEALED.pack(*self.add(content))

    def tree(self, root: Mapping[str, Entry]) -> bytes:
        """The deepest first, since a folder holds the digests of what is in it."""
        entries = dict(root)
        for path in root:
            while (path := posixpath.dirname(path)) not in entries and path != "/":
                entries[path] = FOLDER
        entries.pop("/", None)
        listings: dict[str, bytearray] = {"/": bytearray()}
        for path in sorted(entries, key=lambda path: (-path.count("/"), path)):
            entry, (folder, name) = entries[path], posixpath.split(path)
            content = entry.content or bytes(listings.get(path, b""))
            encoded = os.fsencode(name)
            listing = listings.setdefault(folder, bytearray())
            listing += self.sealed(content) + struct.pack("<2I", entry.mode, len(encoded))
            listing += encoded + bytes(-len(encoded) % 8)
        return self.sealed(bytes(listings["/"]))


@functools.lru_cache(maxsize=16)
def _loaded_part(executable: Artefact) -> bytes:
    """Without the symbols and debugging data at its end, which would only be hashed."""
    file = ELFFile(io.BytesIO(executable.content))
    table_end = file["e_phoff"] + file["e_phnum"] * file["e_phentsize"]
    wanted = [each for each in file.iter_segments() if each["p_type"] in ("PT_LOAD", "PT_INTERP")]
    return executable.content[
        : max(table_end, *(each["p_offset"] + each["p_filesz"] for each in wanted))
    ]


def _routes(program: Program) -> bytes:
    routes = bytearray(SYSTEM_CALLS)
    for number, module in enumerate(program.modules, start=1):
        for call in module.calls:
            routes[call] = number
    return bytes(routes)


def _memory_limit(settings: dict[str, Any]) -> int:
    chunk = settings["memory.chunk"]
    room = settings.get("memory.region", settings["memory.pool"])
    room -= max(settings["memory.pinned"], chunk)
    if settings["runtime.port"] == "hosted":
        room -= math.ceil(room / PAGE * _BOOK_ENTRY_SIZE / chunk) * chunk
    return int(room)


def environment_of(program: Program, settings: dict[str, Any]) -> list[str]:
    own = dict(word.partition("=")[::2] for word in program.environment)
    overridden = {word.partition("=")[0] for word in settings["env"]}
    return [
        *(f"{key}={text}" for key, text in own.items() if key not in overridden),
        *settings["env"],
    ]


def path_of(program: Program) -> str:
    """Where /proc/self/exe leads."""
    return program.path or f"/{posixpath.basename(program.arguments[0])}"


def outputs_of(settings: dict[str, Any]) -> list[str]:
    return [f"/{posixpath.normpath(each).lstrip('/')}" for each in settings["outputs"]]


def enclave_input(program: Program, settings: dict[str, Any], on_host: bool = False) -> bytes:
    """`on_host` is for a client. Nothing measures or restricts a process of the host."""
    has_peer = on_host or program.client is not None
    on_host |= settings["place"] == "host"
    packer = _Packer()
    variables = environment_of(program, settings)
    *strings, strings_digest = packer.add(nul_terminated([*program.arguments, *variables]))
    *executable, executable_digest = packer.add(_loaded_part(program.executable))
    *standard_input, _ = packer.add(program.stdin or b"")
    path = path_of(program)
    taken = any(f"{each}/".startswith(f"{path}/") for each in program.root)
    own = {} if taken else {path: program_entry(program.executable)}
    outputs = [] if on_host else outputs_of(settings)
    allowed = MODULES if on_host else settings["modules"]
    images = [module.image for module in program.modules] or [b""] * len(MODULES)
    header = _LAUNCH.pack(
        settings["runtime.pages"] == "2MiB",
        settings["seed"] if program.seeded else NO_SEED,
        settings["timer.frequency"],
        *(len(program.arguments), len(variables), *strings, *executable, *standard_input),
        *(strings_digest, executable_digest, packer.tree({**own, **program.root})),
        *(packer.sealed(nul_terminated([path])), packer.sealed(nul_terminated(outputs))),
        settings.get("runtime.verify", False) and not on_host,
        1 if on_host else settings.get("vm.vcpus") or settings["harts"],
        HOST_PROCESS_MEMORY if on_host else _memory_limit(settings),
        has_peer,
        settings["isa"].encode(),
        sum(1 << MODULES.index(name) for name in allowed),
        program.module_key,
        *(number for image in images for number in append(packer.blob, image, 64)),
        _routes(program),
    )
    packer.blob[: _LAUNCH.size] = header
    return bytes(packer.blob)


def launch_digest(packed: bytes) -> bytes:
    """What the runtime adds to its enclave's measurement."""
    return hashlib.sha256(packed[: _LAUNCH.size]).digest()
