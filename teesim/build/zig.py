"""Runs Zig, which compiles every guest."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import cache_folder, checksum_of, intact, write_checksum
from teesim.sources import ROOT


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


def run_zig(words: Sequence[str | Path], folder: Path = ROOT) -> str:
    """Zig keeps no object of ours, since it knows a file by its size and time alone."""
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        caches = {"ZIG_GLOBAL_CACHE_DIR": cache_folder() / "zig", "ZIG_LOCAL_CACHE_DIR": scratch}
        return tools.run_tool([tools.zig(), *words], folder, caches)


def link(words: Sequence[str | Path], folder: Path = ROOT) -> None:
    cache = cache_folder() / "zig"
    _forget_if_damaged(cache)
    run_zig(words, folder)
    for library in _libraries(cache):
        if not checksum_of(library).exists():
            write_checksum(library)
