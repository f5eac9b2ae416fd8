"""The files that ship with teesim, and how any input file is read."""

import functools
import os
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the sources inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent

MOST_FILE_BYTES = 256 << 20
MOST_DEPTH = 32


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


def locate(given: object, folder: Path) -> Path:
    """The path that a user gave, from `folder`."""
    path = folder / os.path.expanduser(str(given))  # noqa: PTH111 (Path's refuses ~nobody)
    # In TOML's double quotes, a backslash before some letters makes a control character.
    if re.search(r"[\\\0-\x1f]", str(given)) and not os.path.lexists(path):
        raise InputError(f"there is no {str(given)!r}; write paths with /, and not with \\")
    return path


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MOST_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MOST_FILE_BYTES >> 20} MiB")
    return content


def _check_depth(value: object, depth: int) -> None:
    """So that nothing which walks a table later can run out of stack."""
    if depth > MOST_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def read_toml(path: Path) -> dict[str, Any]:
    content = read_file(path)
    try:
        text = content.decode("utf-8-sig")
        table = tomllib.loads(text)
        _check_depth(table, 0)
    except RecursionError:
        raise InputError(f"{path}: nested more than {MOST_DEPTH} deep; flatten it") from None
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
    except ValueError:
        raise InputError(f"{path}: a number has too many digits; shorten it") from None
    return table


def refuse_repeats(keys: Iterable[str]) -> None:
    for key, count in Counter(key.strip().lower() for key in keys).items():
        if count > 1:
            raise InputError(f"{key} is given twice; keep one")


def with_known_keys(
    table: object, what: str, known: Collection[str], listing: str = ""
) -> dict[str, Any]:
    """The table, with its keys in small letters."""
    if not isinstance(table, Mapping):
        raise InputError(f"{table!r} is not allowed; give a table")
    refuse_repeats(table)
    for key in table:
        if key.lower() not in known:
            raise unknown(what, key, known, listing)
    return {key.lower(): value for key, value in table.items()}


def _leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, item in table.items():
        if isinstance(item, Mapping) and "value" not in map(str.lower, item):
            yield from _leaves(item, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", item


def flatten(table: object, prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys. A table with a `value` is itself a value."""
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of settings, not {table!r}")
    leaves = list(_leaves(table, prefix))
    refuse_repeats(key for key, _ in leaves)
    return dict(leaves)


@functools.cache
def firmware_constant(name: str) -> int:
    """A number that the firmware's shared headers define, so that it is written down once."""
    paths = [*ROOT.glob("firmware/common/*.h"), *ROOT.glob("firmware/include/teesim/*.h")]
    headers = "".join(path.read_text() for path in paths)
    (text,) = re.findall(rf"^#define {name} (\w+)", headers, re.MULTILINE)
    return int(text, 0)
