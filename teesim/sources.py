"""The files that ship with teesim, and how any input file is read."""

import functools
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from teesim.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the sources inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent

MOST_FILE_BYTES = 256 << 20


def catalogue(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files below `folder`, by their path from there without the suffix."""
    top = ROOT / folder
    paths = sorted(top.rglob("*" + suffix))
    return {path.relative_to(top).with_suffix("").as_posix(): path for path in paths}


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Puts the file or key at the start of any complaint about the input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MOST_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MOST_FILE_BYTES >> 20} MiB")
    return content


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = read_file(path).decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        # Quoting the line with escapes shows up stray characters that look like others.
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1].strip("\r")
        raise InputError(
            f"{path}: not valid TOML: {error}: {line[:80]!a}. "
            'Write key = value, with any name or size in straight quotes, as in "2MiB"'
        ) from None


def flatten(table: object, prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys. A table with a `value` is itself a value."""
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of settings, not {table!r}")
    flat: dict[str, Any] = {}
    for name, item in table.items():
        nested = isinstance(item, Mapping) and "value" not in item
        entries = flatten(item, f"{prefix}{name}.") if nested else {f"{prefix}{name}": item}
        if twice := flat.keys() & entries.keys():
            raise InputError(f"{min(twice)} is given twice; keep one")
        flat |= entries
    return flat


@functools.cache
def firmware_constant(name: str) -> int:
    """A number that the firmware's shared headers define, so that it is written down once."""
    paths = [*ROOT.glob("firmware/common/*.h"), *ROOT.glob("firmware/include/teesim/*.h")]
    headers = "".join(path.read_text() for path in paths)
    (text,) = re.findall(rf"^#define {name} (\w+)", headers, re.MULTILINE)
    return int(text, 0)
