"""Paths as a setting's value has them, alone or in lists."""

import json
import os
from pathlib import Path

from teesim.common.errors import InputError


def unresolved(path: Path) -> Path:
    """Absolute, but a symbolic link stays one, since a compiler seeks headers beside the link."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def listed_paths(given: object, folder: Path) -> list[object]:
    """A list, also in JSON; or names with commas between, unless all of it names one file."""
    if isinstance(given, list | tuple):
        return list(given)
    text = str(given)
    source, _, target = text.partition("=/")
    names = [text] if "," in target else [text, source]
    if any(os.path.exists(folder / name) for name in names):  # noqa: PTH110 (it may be too long)
        return [given]
    if text.startswith('["'):
        try:
            return list(json.loads(text))
        except (ValueError, RecursionError):
            raise InputError(f'{text} is not a list; write it as ["one", "another"]') from None
    return [name.strip() for name in text.split(",")]


def shown_paths(paths: list[str]) -> str:
    """As listed_paths() reads them."""
    is_plain = all("," not in path and path == path.strip() for path in paths)
    return ",".join(paths) if is_plain else json.dumps(paths, ensure_ascii=False)
