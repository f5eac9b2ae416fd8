"""Runs Zig, which compiles every guest."""

import io
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import cache_folder, checksum_of, intact, write_checksum
from teesim.build.units import Compiler
from teesim.common.sources import ROOT

NUMBERED = re.compile(rb"(__(?:anon|func|struct|enum|union|opaque)_)(\d+)")


def _libraries(cache: Path) -> list[Path]:
    """What Zig has built for itself, and links into a program."""
    built = (
        path for path in cache.glob("o/*/*") if path.name.startswith("lib") or "crt" in path.name
    )
    return [path for path in built if path.suffix in (".a", ".o") or path.suffix[1:].isdigit()]


def _forget_if_damaged(cache: Path) -> None:
    """Zig trusts its own output. Without its manifests, it builds all of that again."""
    checked = [path.with_suffix("") for path in cache.glob("o/*/*.sha256")]
    if not all(map(intact, checked)):
        for path in [*cache.glob("h/*"), *map(checksum_of, checked)]:
            path.unlink(missing_ok=True)


def _note_checksums(cache: Path) -> None:
    for library in _libraries(cache):
        if not checksum_of(library).exists():
            write_checksum(library)


def run_zig(words: Sequence[str | Path], folder: Path = ROOT) -> str:
    """Zig keeps no object of ours, since it knows a file by its size and time alone."""
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        caches = {"ZIG_GLOBAL_CACHE_DIR": cache_folder() / "zig", "ZIG_LOCAL_CACHE_DIR": scratch}
        return tools.run_tool([tools.zig(), *words], folder, caches)


def cc(words: Sequence[str | Path], folder: Path = ROOT) -> str:
    return run_zig(["cc", *words], folder)


def compiler() -> Compiler:
    return Compiler(tools.version("ziglang"), cc)


def _without_serial_numbers(program: bytes) -> bytes:
    """Zig numbers its symbols in a way that depends on how many cores this computer has."""
    from elftools.elf.elffile import ELFFile

    if not (names := ELFFile(io.BytesIO(program)).get_section_by_name(".strtab")):
        return program
    start, end = names["sh_offset"], names["sh_offset"] + names["sh_size"]
    zeroed = NUMBERED.sub(lambda found: found[1] + b"0" * len(found[2]), program[start:end])
    return program[:start] + zeroed + program[end:]


def link(words: Sequence[str | Path], target: Path) -> None:
    cache = cache_folder() / "zig"
    _forget_if_damaged(cache)
    cc([*words, "-o", target])
    _note_checksums(cache)
    target.write_bytes(_without_serial_numbers(target.read_bytes()))
