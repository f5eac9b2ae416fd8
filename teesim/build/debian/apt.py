"""Asks a mirror for packages. mmdebstrap knows Debian's own and their keys, and lends its apt."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from teesim.common.errors import HostError, InputError

SUITE = "trixie"
MIRROR = "TEESIM_DEBIAN_MIRROR"
INSTALL = "apt install mmdebstrap debian-archive-keyring"
_WITH_SOURCES = (
    '--setup-hook=cd "$1/etc/apt" && sed -n "s/^deb /deb-src /p" sources.list'
    " > sources.list.d/sources.list"
)

Versions = dict[str, str]  # by package
Show = Callable[[float], None]  # is given the share that has been downloaded


class LackingError(InputError):
    """The mirror does not have a package, or not in that version."""


def mirror() -> str:
    return os.environ.get(MIRROR, "").strip()


def why_missing(name: str) -> str | None:
    if shutil.which("mmdebstrap"):
        return None
    return f"Debian's {name} is needed, and mmdebstrap to fetch it; run `{INSTALL}`"


def _failure(log: str) -> Exception:
    if lacking := re.search(r"Version '(\S+)' for '(\S+)' was not found", log):
        return LackingError(f"packages: the mirror has no {lacking[2]} {lacking[1]} for riscv64")
    if lacking := re.search(r"(?:locate package|from package|E: Package) '?([^\s':]+)", log):
        return LackingError(f"packages: Debian 13 has no {lacking[1]} for riscv64")
    causes = [line for line in log.splitlines() if line.startswith(("E:", "W:"))][:4]
    return HostError(
        f"Debian's packages could not be fetched. Check {MIRROR if mirror() else 'the network'}, "
        f"and that Debian 13's keys are installed ({INSTALL}). mmdebstrap said:\n"
        + ("\n".join(causes) or log)
    )


def _apt_get(verb: str, names: list[str], into: Path, show: Show, *more: str) -> str:
    if reason := why_missing(names[0]):
        raise HostError(reason)
    hook = (
        f"IFS=; cd {shlex.quote(str(into))} && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG "
        f"apt-get -q -o APT::Status-Fd=1 {verb} {shlex.join(names)}"
    )
    # Nothing is installed, so an ordinary user needs no chroot and no subordinate ids.
    mode = "chrootless" if os.geteuid() else "root"
    options = [f"--mode={mode}", "--arch=riscv64", "--variant=extract", f"--extract-hook={hook}"]
    named = [mirror()] if mirror() else []
    # A snapshot's index has long expired.
    options += ['--aptopt=Acquire::Check-Valid-Until "false"'] if named else []
    with subprocess.Popen(
        ["mmdebstrap", *options, *more, "--", SUITE, into / "apt", *named],
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        log = ""
        for line in process.stdout or ():
            if status := re.match(r"dlstatus:\d+:([\d.]+):", line):
                show(float(status[1]) / 100)
            else:
                log += line
    if process.returncode:
        raise _failure(log)
    return log


def current(names: list[str], dependencies: bool) -> Versions:
    verb = "install --yes" if dependencies else "download"
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        listing = _apt_get(f"--print-uris {verb}", names, Path(scratch), lambda _: None)
    files = re.findall(r"^'\S+' ([^_\s]+)_([^_\s]+)_\w+\.deb ", listing, re.MULTILINE)
    return {name: unquote(version) for name, version in sorted(files)}


def download(versions: Versions, into: Path, show: Show) -> list[Path]:
    _apt_get("download", [f"{name}={version}" for name, version in versions.items()], into, show)
    return sorted(into.glob("*.deb"))


def download_source(name: str, into: Path, show: Show) -> Path:
    """The upstream archive, without any patch of Debian's."""
    _apt_get("source --download-only", [name], into, show, _WITH_SOURCES)
    return next(into.glob("*.orig.tar.?z"))
