"""SERVAS's monitor takes its images encrypted."""

import math

from teesim.common.errors import InputError
from teesim.designs.servas.images import sealed_image, shared_size
from teesim.designs.servas.layouts import Entry
from teesim.jobs.component import Values
from teesim.jobs.design import Design
from teesim.jobs.images import PAGE
from teesim.jobs.launch import launch_digest
from teesim.jobs.program import Program
from teesim.settings.declarations import show

LEAST_RESIDENT = 64 << 10


class Servas(Design):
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
        image = sealed_image(program.runtime, launch_digest(packed_input), settings)
        return image, -len(image) % PAGE + shared_size(program.runtime, settings)
