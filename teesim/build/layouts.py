"""Writes each layouts.py from the C declarations that the layouts.toml beside it lists.

They are kept with the sources, so that reading a layout needs no compiler, and mypy checks names.
"""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from teesim.build.cache import built, sources
from teesim.common.errors import HostError

_PACKAGE = Path(__file__).parents[1]
_COMMAND = "make layouts"
_IMPORTS = {
    "@dataclass": "from dataclasses import dataclass\n",
    "(IntEnum)": "from enum import IntEnum\n",
    "(Struct,": "\nfrom teesim.common.structs import Struct\n",
}


def _wanted(lists: Sequence[Path]) -> dict[Path, dict[str, list[str]]]:
    """By the module to write. With no `lists`, it takes all that teesim has."""
    shipped = [*_PACKAGE.glob("*/layouts.toml"), *_PACKAGE.glob("*/*/layouts.toml")]
    paths = lists or sorted(shipped)
    return {path.with_suffix(".py"): tomllib.loads(path.read_text()) for path in paths}


def module_text(wanted: dict[str, list[str]]) -> str:
    """`wanted` has the names to take from each C file."""
    from teesim.build.dwarf import definitions

    body = "".join(
        f"\n# {file}\n{''.join(definitions(file, names))}" for file, names in wanted.items()
    )
    imports = "".join(line for sign, line in _IMPORTS.items() if sign in body)
    head = f'"""Written by `{_COMMAND}`. Edit the C files, or the list in layouts.toml."""\n\n'
    return re.sub(r"\n{3,}", "\n\n", f"{head}{imports}\n# fmt: off\n{body}").rstrip() + "\n"


def write_layouts(lists: Sequence[Path] = ()) -> None:
    for module, wanted in _wanted(lists).items():
        module.write_text(module_text(wanted))


def check_layouts(lists: Sequence[Path] = ()) -> None:
    """Refuses to go on if a declaration has changed since. It compiles only after an edit."""
    modules = _wanted(lists)

    def compare(target: Path) -> None:
        for module, wanted in modules.items():
            if module.read_text() != module_text(wanted):
                raise HostError(f"{module} is older than the C that it is from; run `{_COMMAND}`")
        target.touch()

    files = [file for wanted in modules.values() for file in wanted]
    headers = sources("firmware/common/**/*.h", "firmware/include/teesim/*.h")
    built("layouts", [*modules, *files, *headers], list(modules.values()), compare, quiet=True)


if __name__ == "__main__":
    write_layouts()
