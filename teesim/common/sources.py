"""The files that ship with teesim."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the sources inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent


def catalogue(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files below `folder`, by their path from there without the suffix."""
    top = ROOT / folder
    # Path.rglob takes several times as long, and each run comes here a dozen times.
    found = (
        Path(f"{parent}/{name}")
        for parent, _, names in os.walk(top)
        for name in names
        if name.endswith(suffix)
    )
    below = len(top.parts)
    return {"/".join(path.parts[below:]).removesuffix(suffix): path for path in sorted(found)}
