"""The files that ship with teesim."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the sources inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "sources" if (_PACKAGE / "sources").is_dir() else _PACKAGE.parent


def catalogue(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files below `folder`, by their path from there without the suffix."""
    top = ROOT / folder
    paths = sorted(top.rglob("*" + suffix))
    return {path.relative_to(top).with_suffix("").as_posix(): path for path in paths}
