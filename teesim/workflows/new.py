"""`new`: a working plug-in to start from."""

import shlex
import shutil
import tempfile
from pathlib import Path

from teesim.common.errors import HostError, InputError, unknown
from teesim.common.writing import check_folder

TEMPLATES = Path(__file__).with_name("templates")
# Each kind's template, and the setting that takes it.
KINDS = {
    "policy": ("policy.c", "lpmp.policy"),
    "placement": ("placement.c", "memory.placement"),
    "replacement": ("replacement.cc", "dtlb.replacement"),
    "tee": ("tee", "tee"),
}


def new(kind: str, name: str | Path) -> Path:
    """Writes a `policy`, `placement`, `replacement` or `tee`, and gives its path."""
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    template, target = TEMPLATES / KINDS[kind][0], Path(name).expanduser()
    if target.name in ("", ".."):
        raise InputError(f"{str(name)!r} is no name; give one such as mine")
    if not target.name.endswith(template.suffix):
        target = target.with_name(target.name + template.suffix)
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} exists already; give another name")
    check_folder(target.parent, "NAME")
    target.parent.mkdir(parents=True, exist_ok=True)
    # It appears whole. Contents alone are copied: an installed package may be read-only.
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            for file in template.iterdir() if template.is_dir() else [template]:
                copy = Path(scratch, file.relative_to(TEMPLATES))
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)
            Path(scratch, template.name).rename(target)
    except OSError as error:
        raise HostError(f"{target} was not written: {error.strerror}") from None
    return target


def command_to_try(kind: str, path: Path) -> str:
    choice = f"{KINDS[kind][1]}={path if path.is_absolute() else f'./{path}'}"
    return f"teesim run micro/random --set memory.fragmentation=1 --set {shlex.quote(choice)}"
