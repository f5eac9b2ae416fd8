"""Compiles units side by side, each only if something that it reads has changed, and links them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from teesim.build.cache import Artefact, cached_text
from teesim.build.dependencies import Tracked, read_depfile, tracked


@dataclass(frozen=True)
class Compiler:
    version: str
    run: Callable[[Sequence[str | Path]], object]  # with these arguments


@dataclass(frozen=True)
class Unit:
    """One run of a compiler. Several files are compiled as if they were one."""

    name: str
    files: Sequence[str]
    flags: Sequence[str]

    def source(self) -> str:
        """Clang's analyser looks into what a file includes only if that file is named so."""
        if len(self.files) == 1:
            return self.files[0]
        text = "".join(f'#include "{file}" // NOLINT\n' for file in self.files)
        return str(cached_text(f"UnifiedSource-{self.name}", text, ".cc"))


_records: list[list[Unit]] = []


@contextmanager
def recording() -> Iterator[list[Unit]]:
    """Gives the units of all that is asked for meanwhile, whether or not the cache has it."""
    _records.append([])
    try:
        yield _records[-1]
    finally:
        _records.pop()


def _compile(compiler: Compiler, unit: Unit) -> Tracked:
    def make(target: Path) -> list[str]:
        output, depfile, source = target.with_suffix(".o"), target.with_suffix(".d"), unit.source()
        depfile.touch()  # none is written for assembly that is not preprocessed
        compiler.run([*unit.flags, "-MMD", "-MF", depfile, "-c", source, "-o", output])
        output.rename(target)
        return [file for file in read_depfile(depfile) if file != source]

    return tracked(unit.name, unit.files, (compiler.version, unit.flags), make, ".o", quiet=True)


def compile_and_link(
    name: str,
    compiler: Compiler,
    units: Sequence[Unit],
    link: Callable[[list[Path], Path], object],
    recipe: object,
    inputs: Sequence[str] = (),
    suffix: str = "",
) -> Artefact:
    """Calls link(objects, target), which follows `recipe` and reads the files `inputs` too.

    The result depends on the headers of all its units, so finding it needs no look at an object.
    """

    def make(target: Path) -> list[str]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(lambda unit: _compile(compiler, unit), units))
        link([each.artefact.path for each in objects], target)
        return [header for each in objects for header in each.headers]

    for record in _records:
        record += units
    files = [*(file for unit in units for file in unit.files), *inputs]
    return tracked(name, files, (compiler.version, units, recipe), make, suffix).artefact
