"""Debian 13's riscv64 packages, fetched and unpacked into the cache on first use."""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from teesim.build import tools
from teesim.build.cache import cache_folder
from teesim.errors import HostError, InputError
from teesim.progress import share_bar

SUITE = "trixie"
INSTALL = "apt install mmdebstrap debian-archive-keyring"
# Of the progress bar: the index, then the packages, and the rest for unpacking.
INDEX_SHARE, DOWNLOAD_SHARE = 0.2, 0.5
_WITH_DEPENDENCIES = "install --yes --download-only -o Dir::Cache::Archives=$PWD"
_WITH_SOURCES = (
    '--setup-hook=cd "$1/etc/apt" && sed -n "s/^deb /deb-src /p" sources.list'
    " > sources.list.d/sources.list"
)


@dataclass(frozen=True, eq=False)
class Packages:
    folder: Path  # their files, unpacked; none of their scripts has run
    versions: dict[str, str]


def _download(
    verb: str, names: list[str], into: Path, show: Callable[[float], None], *more: str
) -> None:
    """mmdebstrap knows the mirrors and their keys, and lends its apt to a hook."""
    hook = (
        f"IFS=; cd {shlex.quote(str(into))} && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG "
        f"apt-get -q -o APT::Status-Fd=1 {verb} {shlex.join(names)}"
    )
    # Nothing is installed, so an ordinary user needs no chroot and no subordinate ids.
    mode = "chrootless" if os.geteuid() else "root"
    options = [f"--mode={mode}", "--arch=riscv64", "--variant=extract", f"--extract-hook={hook}"]
    with subprocess.Popen(
        ["mmdebstrap", *options, *more, SUITE, into / "apt"],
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
                show(INDEX_SHARE + DOWNLOAD_SHARE * float(status[1]) / 100)
            else:
                log += line
    if not process.returncode:
        return
    if lacking := re.search(
        r"(?:locate package|version from package|E: Package) '?([^\s':]+)", log
    ):
        raise InputError(f"packages: Debian 13 has no {lacking[1]} for riscv64")
    causes = [line for line in log.splitlines() if line.startswith(("E:", "W:"))][:4]
    raise HostError(
        "Debian's packages could not be fetched. Check the network, and that Debian 13's keys "
        f"are installed ({INSTALL}). mmdebstrap said:\n" + ("\n".join(causes) or log)
    )


def _make(names: list[str], dependencies: bool, target: Path) -> None:
    more = f" and {len(names) - 1} more" if names[1:] else ""
    with (
        tempfile.TemporaryDirectory(dir=target.parent) as scratch,
        share_bar(f"Fetching {names[0]}{more} from Debian") as show,
    ):
        _download(_WITH_DEPENDENCIES if dependencies else "download", names, Path(scratch), show)
        unpacked, versions = Path(scratch, "unpacked"), {}
        unpacked.mkdir()
        archives = sorted(Path(scratch).glob("*.deb"))
        for index, archive in enumerate(archives):
            tools.run_tool(["dpkg-deb", "--extract", archive, unpacked / "root"])
            name, version = tools.run_tool(["dpkg-deb", "--show", archive]).split()
            versions[name] = version
            show(1 - (1 - INDEX_SHARE - DOWNLOAD_SHARE) * (1 - (index + 1) / len(archives)))
        (unpacked / "versions.json").write_text(json.dumps(versions))
        unpacked.rename(target)


def _make_source(name: str, target: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=target.parent) as scratch,
        share_bar(f"Fetching {name}'s source from Debian") as show,
    ):
        _download("source --download-only", [name], Path(scratch), show, _WITH_SOURCES)
        (unpacked := Path(scratch, "unpacked")).mkdir()
        tools.run_tool(["tar", "-C", unpacked, "-xf", next(Path(scratch).glob("*.orig.tar.?z"))])
        unpacked.rename(target)
        show(1)


def _folder(names: list[str], dependencies: bool) -> Path:
    digest = hashlib.sha256(repr((sorted(names), dependencies)).encode()).hexdigest()
    return cache_folder() / f"debian-{SUITE}" / f"{names[0]}-{digest[:20]}"


def obstacle(names: list[str], dependencies: bool = False) -> str | None:
    """Why these cannot be had, as far as is known without trying."""
    if _folder(names, dependencies).exists() or shutil.which("mmdebstrap"):
        return None
    return f"Debian's {names[0]} is needed, and mmdebstrap to fetch it; run `{INSTALL}`"


def _fetched(names: list[str], dependencies: bool, make: Callable[[Path], None]) -> Path:
    if reason := obstacle(names, dependencies):
        raise HostError(reason)
    if not (folder := _folder(names, dependencies)).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                make(folder)
    return folder


def fetch(names: list[str], dependencies: bool = False) -> Packages:
    folder = _fetched(names, dependencies, functools.partial(_make, names, dependencies))
    return Packages(folder / "root", json.loads((folder / "versions.json").read_text()))


def fetch_source(name: str) -> Path:
    """The upstream archive of a source package, unpacked, without any patch of Debian's."""
    return next(
        _fetched([f"{name}-source"], False, functools.partial(_make_source, name)).iterdir()
    )
