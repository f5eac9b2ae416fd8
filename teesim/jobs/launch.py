"""An enclave's input, as firmware/runtime/loading/launch.h describes it."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teesim.build.cache import Artefact
from teesim.common.layouts import NO_SEED, SYSTEM_CALLS, Extent, Launch, Measured, PackedEntry
from teesim.jobs.design import Design
from teesim.jobs.files import FOLDER, Entry, program_entry
from teesim.jobs.program import Program
from teesim.settings.declarations import MODULES

HOST_PROCESS_MEMORY = 1 << 30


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
        self.blob = bytearray(Launch.SIZE)
        self._extents: dict[bytes, Extent] = {}

    def add(self, content: bytes | Artefact) -> Measured:
        file = content if isinstance(content, Artefact) else Artefact(Path(), content)
        digest = bytes.fromhex(file.digest)
        if digest not in self._extents:
            self._extents[digest] = self.place(file.content)
        return Measured(self._extents[digest], digest)

    def place(self, content: bytes) -> Extent:
        return Extent(*append(self.blob, content, 64))

    def tree(self, root: Mapping[str, Entry]) -> Measured:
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
            listing += bytes(PackedEntry(self.add(content), entry.mode, len(encoded)))
            listing += encoded + bytes(-len(encoded) % 8)
        return self.add(bytes(listings["/"]))


def _loaded_part(executable: Artefact) -> bytes:
    """Without the symbols and debugging data at its end, which would only be hashed."""
    return executable.content[: executable.elf.loaded_size]


def _routes(program: Program) -> bytes:
    routes = bytearray(SYSTEM_CALLS)
    for number, module in enumerate(program.modules, start=1):
        for call in module.calls:
            routes[call] = number
    return bytes(routes)


def _memory_limit(settings: dict[str, Any], design: type[Design]) -> int:
    room = settings.get("memory.region", settings["memory.pool"])
    room -= max(settings["memory.pinned"], settings["memory.chunk"])
    return int(room - design.bookkeeping(room, settings))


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


def enclave_input(
    program: Program, settings: dict[str, Any], on_host: bool = False, design: type[Design] = Design
) -> bytes:
    """`on_host` is for a client. Nothing measures or restricts a process of the host."""
    has_peer = design.peer(program, settings) if program.client else int(on_host)
    on_host |= settings["place"] == "host"
    packer = _Packer()
    variables = environment_of(program, settings)
    strings = packer.add(nul_terminated([*program.arguments, *variables]))
    executable = packer.add(_loaded_part(program.executable))
    standard_input = packer.add(program.stdin or b"")
    path = path_of(program)
    taken = any(f"{each}/".startswith(f"{path}/") for each in program.root)
    own = {} if taken else {path: program_entry(program.executable)}
    outputs = [] if on_host else outputs_of(settings)
    allowed = MODULES if on_host else settings["modules"]
    images = [module.image for module in program.modules] or [b""] * len(MODULES)
    header = Launch(
        megapages=settings["runtime.pages"] == "2MiB",
        seed=settings["seed"] if program.seeded else NO_SEED,
        timer_frequency=settings["timer.frequency"],
        argument_count=len(program.arguments),
        environment_count=len(variables),
        strings=strings.extent,
        program=executable.extent,
        standard_input=standard_input.extent,
        strings_digest=strings.digest,
        program_digest=executable.digest,
        root=packer.tree({**own, **program.root}),
        path=packer.add(nul_terminated([path])),
        outputs=packer.add(nul_terminated(outputs)),
        verify=settings.get("runtime.verify", False) and not on_host,
        harts=1 if on_host else settings.get("vm.vcpus") or settings["harts"],
        memory_limit=HOST_PROCESS_MEMORY if on_host else _memory_limit(settings, design),
        has_peer=has_peer,
        makes_ocalls=not on_host and settings.get("runtime.ocalls", False),
        marks_code=not on_host and design.marks_code(settings),
        isa=settings["isa"].encode(),
        allowed_modules=sum(1 << MODULES.index(name) for name in allowed),
        module_key=program.module_key,
        modules=[packer.place(image) for image in images],
        routes=_routes(program),
    )
    packer.blob[: Launch.SIZE] = bytes(header)
    return bytes(packer.blob)


def launch_digest(packed: bytes) -> bytes:
    """What the runtime adds to its enclave's measurement."""
    return hashlib.sha256(packed[: Launch.SIZE]).digest()
