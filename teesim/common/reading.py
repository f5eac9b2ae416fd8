"""Reading a user's files, with limits, and with errors that say how to mend them."""

import functools
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError

MOST_FILE_BYTES = 256 << 20
MOST_DEPTH = 32

_parsed = functools.lru_cache(maxsize=64)(tomllib.loads)  # a run reads some files several times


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


def _copy(value: Any, depth: int) -> Any:
    """It limits the depth, so that nothing which walks a table later can run out of stack."""
    if depth > MOST_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _copy(item, depth + 1) for key, item in value.items()}
    return [_copy(item, depth + 1) for item in value] if isinstance(value, list) else value


def read_toml(path: Path) -> dict[str, Any]:
    content = read_file(path)
    try:
        text = content.decode("utf-8-sig")
        table: dict[str, Any] = _copy(_parsed(text), 0)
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
