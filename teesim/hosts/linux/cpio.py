"""Archives in the format that Linux unpacks as its initramfs."""

import os
from collections.abc import Iterable


def cpio(entries: Iterable[tuple[str, int, bytes]]) -> bytes:
    """Each is a name, a mode and a content. A folder has to come before what is in it."""
    archive = bytearray()
    for number, (text, mode, content) in enumerate([*entries, ("TRAILER!!!", 0, b"")]):
        name = os.fsencode(text) + b"\0"
        fields = [number, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name), 0]
        for part in (b"070701" + b"".join(b"%08x" % each for each in fields) + name, content):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)
