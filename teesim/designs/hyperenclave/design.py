"""Each of HyperEnclave's modes has its own port of the runtime, and is part of the measurement."""

from typing import Any

from teesim.common.errors import InputError
from teesim.designs.hyperenclave.layouts import (
    PAGE_REGULAR,
    PROT_EXEC,
    PROT_READ,
    PROT_WRITE,
    EnclaveMode,
)
from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.jobs.images import PAGE
from teesim.settings.ignoring import Ignored
from teesim.settings.point import Point

PORTS = {"gu": "user", "hu": "user", "p": "supervisor"}
_REGULAR_RWX = (PAGE_REGULAR | PROT_READ | PROT_WRITE | PROT_EXEC).to_bytes(8, "little")


def _modes(settings: Values) -> list[str]:
    """As they are dealt round."""
    mode = settings["hyperenclave.mode"]
    return list(PORTS) if mode == "mixed" else [mode]


class HyperEnclave(Design):
    built_by = ("hyperenclave.mode",)
    late_launch = "firmware/host/designs/hyperenclave/scripts/wake_linux.c"
    is_quoted = True

    @classmethod
    def ports(cls, settings: Values) -> list[str]:
        return [PORTS[mode] for mode in _modes(settings)]

    @classmethod
    def implied(cls, settings: Values, given: Values) -> dict[str, Any]:
        if settings["place"] == "host":
            return {"runtime.port": "user"}
        return {"runtime.port": given.get("runtime.port", cls.ports(settings)[0])}

    @classmethod
    def check(cls, effective: Values) -> None:
        if effective["memory.reclaim"]:
            raise InputError("memory.reclaim: hyperenclave's memory is reserved for good at boot")

    @classmethod
    def moot(cls, settings: Values) -> Ignored:
        unused = {"hyperenclave.mode", "hyperenclave.marshalling"}
        return {"place": unused} if settings["place"] == "host" else {}

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        settings, port = point.settings, cls.ports(point.settings)[0]
        if settings["place"] == "host" or settings["runtime.port"] == port:
            return None
        return (
            f"hyperenclave.mode={settings['hyperenclave.mode']} has runtime.port={port}; "
            "leave runtime.port out, and choose the mode"
        )

    @classmethod
    def refused_under_linux(cls, point: Point) -> dict[str, bool]:
        return {"tee=hyperenclave without place=host": point.settings["place"] != "host"}

    @classmethod
    def measured(cls, image: bytes, turn: int, settings: Values) -> bytes:
        """The mode, and then each page as it was added."""
        modes = _modes(settings)
        mode = EnclaveMode[f"MODE_{modes[turn % len(modes)].upper()}"]
        return mode.to_bytes(8, "little") + b"".join(
            offset.to_bytes(8, "little") + _REGULAR_RWX + image[offset:][:PAGE].ljust(PAGE, b"\0")
            for offset in range(0, len(image), PAGE)
        )
