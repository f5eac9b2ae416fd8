"""The protocol of a design's harness code, which lies in teesim/designs/NAME/design.py.

Most designs need none: their firmware and their file in configs/tees/ say it all.
"""

import functools
import importlib.util
from typing import ClassVar

from teesim.jobs.component import Component, Values
from teesim.jobs.program import Program
from teesim.settings.components import DesignFile


class Design(Component):
    # A built-in host's script that starts the monitor beneath a saved machine, which then wakes.
    late_launch: ClassVar[str | None] = None
    # A TPM's quote vouches for the key that signs its reports.
    is_quoted: ClassVar[bool] = False
    # C files that its part of Linux's launcher needs, from outside that part's folder.
    launcher_sources: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def ports(cls, settings: Values) -> list[str]:
        """The runtime's port for each enclave, as they are dealt round."""
        return [settings["runtime.port"]]

    @classmethod
    def bookkeeping(cls, memory: int, settings: Values) -> int:
        """How much of an enclave's `memory` its runtime keeps from the program, for this design."""
        return 0

    @classmethod
    def marks_code(cls, settings: Values) -> bool:
        """Whether the runtime tells the monitor which chunks it gives to the program's code."""
        return False

    @classmethod
    def peer(cls, program: Program, settings: Values) -> int:
        """Its launch's `has_peer`, if it has a client. Above 1, it is for the design's runtime."""
        return 1

    @classmethod
    def image(cls, program: Program, packed_input: bytes, settings: Values) -> tuple[bytes, int]:
        """The runtime as the host hands it to the monitor, and the bytes to leave free after it."""
        return program.runtime.elf.flat_image(), 0

    @classmethod
    def input(cls, image: bytes, packed_input: bytes, settings: Values) -> bytes:
        """As the host holds it, for that image."""
        return packed_input

    @classmethod
    def executable(cls, content: bytes, settings: Values) -> bytes:
        """A process of Linux's, as it is started. It may carry enclaves of its own."""
        return content

    @classmethod
    def measured(cls, image: bytes, turn: int, settings: Values) -> bytes:
        """What the monitor hashes for the runtime of the program at that turn."""
        return image


@functools.cache
def _in_folder(name: str) -> type[Design]:
    package = f"teesim.designs.{name.replace('-', '_')}"
    if importlib.util.find_spec(package) and importlib.util.find_spec(f"{package}.design"):
        return Design.defined_in(f"{package}.design")
    return Design


def design_of(file: DesignFile) -> type[Design]:
    return _in_folder(file.base) if file.base else Design
