"""SERVAS's monitor takes its images encrypted."""

import math

from teesim.common.errors import InputError
from teesim.designs.servas.images import sealed_image, sealed_input, shared_size, with_images_sealed
from teesim.designs.servas.layouts import Entry
from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.jobs.images import PAGE
from teesim.jobs.program import Program
from teesim.settings.declarations import show
from teesim.settings.point import Point

LEAST_RESIDENT = 64 << 10
_IN_BOTH_HOSTS = ("apps", "frames", "requests", "swap")


class Servas(Design):
    launcher_sources = (
        *(f"firmware/host/designs/servas/{name}.c" for name in _IN_BOTH_HOSTS),
        "firmware/common/paging/sv39.c",
    )

    @classmethod
    def why_unsupported(cls, point: Point) -> str | None:
        if point.effective["memory.reclaim"]:
            return (
                "SERVAS's monitor has no pool to give back, since the OS owns every frame; set "
                "memory.reclaim=0, or have the OS swap with servas.resident"
            )
        return None

    @classmethod
    def check(cls, effective: Values) -> None:
        if not (resident := effective.get("servas.resident")):
            return
        if resident < LEAST_RESIDENT:
            given = show("servas.resident", resident)
            raise InputError(f"servas.resident={given} must be 0, or 64KiB or more")
        if effective["runtime.pages"] == "2MiB":
            raise InputError("servas.resident: only small pages swap; set runtime.pages=4KiB")

    @classmethod
    def bookkeeping(cls, memory: int, settings: Values) -> int:
        """The runtime's table of views has an entry for each page, in chunks of its own."""
        chunk, is_hosted = settings["memory.chunk"], settings["runtime.port"] == "hosted"
        return int(math.ceil(memory / PAGE * Entry.SIZE / chunk) * chunk) if is_hosted else 0

    @classmethod
    def image(cls, program: Program, packed_input: bytes, settings: Values) -> tuple[bytes, int]:
        """With room for the one copy of the code that its instances share."""
        if settings["runtime.port"] != "hosted":
            return super().image(program, packed_input, settings)
        image = sealed_image(program.runtime, packed_input, settings)
        return image, -len(image) % PAGE + shared_size(program.runtime, settings)

    @classmethod
    def input(cls, image: bytes, packed_input: bytes, settings: Values) -> bytes:
        is_hosted = settings["runtime.port"] == "hosted"
        return sealed_input(image, packed_input, settings) if is_hosted else packed_input

    @classmethod
    def executable(cls, content: bytes, settings: Values) -> bytes:
        return with_images_sealed(content, settings)
