"""Puts the generated headers into the cache, where a compiler can include them."""

import hashlib

from teesim.build.cache import cache_folder
from teesim.build.declared import firmware, machine
from teesim.common.writing import write_whole


def _flags(name: str, text: str) -> list[str]:
    """The folder is named after the text, so the flags change whenever a declaration does."""
    content = text.encode()
    folder = cache_folder() / f"generated-{hashlib.sha256(content).hexdigest()[:20]}"
    path = folder / "generated" / name
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    return [f"-I{folder}", f"-ffile-prefix-map={folder}/="]


def firmware_flags() -> list[str]:
    """For whatever includes firmware/common/settings.h."""
    return _flags("firmware_settings.h", firmware.header())


def machine_flags() -> list[str]:
    """For whatever includes models/settings.h."""
    return _flags("machine_settings.h", machine.header())
