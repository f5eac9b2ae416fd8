"""Each of HyperEnclave's modes has its own port of the runtime, and is part of the measurement."""

import stat
from typing import Any

from teesim.common.errors import InputError
from teesim.designs.hyperenclave.layouts import (
    HOST_FOLDER_SIZE,
    NO_HOST_FOLDER,
    PAGE_REGULAR,
    PEER_BY_SOCKETS,
    PROT_EXEC,
    PROT_READ,
    PROT_WRITE,
    EnclaveMode,
)
from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.jobs.images import PAGE
from teesim.jobs.program import Program
from teesim.settings.ignoring import Ignored
from teesim.settings.point import Point

PORTS = {"gu": "user", "hu": "user", "p": "supervisor"}
SIMULATION = "sim"
_UNPROTECTED = {"mee.engine": "none", "runtime.verify": False}
_ONLY_FOR_ENCLAVES = {f"hyperenclave.{each}" for each in ("mode", "marshalling", "host_folder")}
_REGULAR_RWX = (PAGE_REGULAR | PROT_READ | PROT_WRITE | PROT_EXEC).to_bytes(8, "little")


def _modes(settings: Values) -> list[str]:
    """As they are dealt round."""
    mode = settings["hyperenclave.mode"]
    return {"mixed": list(PORTS), SIMULATION: ["hu"]}.get(mode, [mode])


def _with_host_folder(image: bytes, settings: Values) -> bytes:
    if not (folder := settings["hyperenclave.host_folder"]):
        return image
    unset, chosen = (
        each.ljust(HOST_FOLDER_SIZE, b"\0") for each in (NO_HOST_FOLDER, folder.encode())
    )
    return image.replace(unset, chosen)


class HyperEnclave(Design):
    built_by = ("hyperenclave.mode",)
    late_launch = "firmware/host/designs/hyperenclave/scripts/wake_linux.c"
    is_quoted = True

    @classmethod
    def ports(cls, settings: Values) -> list[str]:
        return [PORTS[mode] for mode in _modes(settings)]

    @classmethod
    def implied(cls, settings: Values, given: Values) -> dict[str, Any]:
        fixed: dict[str, Any] = {"linux.intercept": False}  # a guest's system calls never leave it
        if settings["place"] == "host":
            return fixed | {"runtime.port": "user"}
        if settings["hyperenclave.mode"] == SIMULATION:
            fixed |= _UNPROTECTED
        return fixed | {"runtime.port": given.get("runtime.port", cls.ports(settings)[0])}

    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        always = {"tee": {"linux.intercept"}}
        if settings["place"] == "host":
            return always | {"place": _ONLY_FOR_ENCLAVES}
        if settings["hyperenclave.mode"] == SIMULATION:
            return always | {"hyperenclave.mode": set(_UNPROTECTED)}
        return always

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        settings, port = point.settings, cls.ports(point.settings)[0]
        if point.effective["memory.reclaim"]:
            return "HyperEnclave's memory is reserved for good at boot; set memory.reclaim=0"
        if settings["place"] == "host":
            return None
        if settings["hyperenclave.host_folder"] and settings["host"] != "linux":
            return "the built-in host has no files for hyperenclave.host_folder; set host=linux"
        if settings["runtime.port"] == port:
            return None
        return (
            f"hyperenclave.mode={settings['hyperenclave.mode']} has runtime.port={port}; "
            "leave runtime.port out, and choose the mode"
        )

    @classmethod
    def peer(cls, program: Program, settings: Values) -> int:
        return PEER_BY_SOCKETS if settings["host"] == "linux" and program.tcp_port else 1

    @classmethod
    def image(cls, program: Program, packed_input: bytes, settings: Values) -> tuple[bytes, int]:
        folder = settings["hyperenclave.host_folder"]
        for path, entry in program.root.items() if folder else ():
            if path.startswith(f"{folder}/") and stat.S_ISLNK(entry.mode):
                raise InputError(f"hyperenclave.host_folder cannot hold the link {path}")
        return _with_host_folder(program.runtime.elf.flat_image(), settings), 0

    @classmethod
    def measured(cls, image: bytes, turn: int, settings: Values) -> bytes:
        """The mode, and then each page as it was added."""
        modes, image = _modes(settings), _with_host_folder(image, settings)
        mode = EnclaveMode[f"MODE_{modes[turn % len(modes)].upper()}"]
        return mode.to_bytes(8, "little") + b"".join(
            offset.to_bytes(8, "little") + _REGULAR_RWX + image[offset:][:PAGE].ljust(PAGE, b"\0")
            for offset in range(0, len(image), PAGE)
        )
