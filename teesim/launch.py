"""An enclave's input."""

import os
import struct
from typing import Any

from teesim.job import Program


def append(blob: bytearray, content: bytes, alignment: int) -> list[int]:
    """Gives its offset and size."""
    blob += bytes(-len(blob) % alignment) + content
    return [len(blob) - len(content), len(content)]


def enclave_input(program: Program, settings: dict[str, Any], on_host: bool = False) -> bytes:
    """The runtime's `struct launch`, and then the three parts that it points to."""
    words = [*program.arguments, *settings["env"]]
    parts = [
        b"".join(os.fsencode(word) + b"\0" for word in words),
        program.executable.content,
        program.stdin.content if program.stdin else b"",
    ]
    launch = struct.Struct("<11Q")
    content = bytearray(launch.size)
    extents = [number for part in parts for number in append(content, part, 64)]
    megapages = settings["runtime.pages"] == "2MiB"
    counts = [len(program.arguments), len(settings["env"])]
    launch.pack_into(
        content, 0, megapages, settings["seed"], settings["timer.frequency"], *counts, *extents
    )
    return bytes(content)
