"""Debian 13's riscv64 packages: which versions a run gets, and their files.

It imports only teesim.common, and the cache and the tools of teesim.build.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from teesim.build import tools
from teesim.build.cache import cache_folder, intact, write_checksum
from teesim.build.debian import apt
from teesim.build.debian.apt import Versions
from teesim.build.debian.unpacked import unpacked
from teesim.common.errors import HostError
from teesim.common.progress import share_bar
from teesim.common.writing import write_whole

DOWNLOAD_SHARE = 0.7  # of the progress bar; the rest is for unpacking

Pins = dict[str, Versions]  # by what was asked for


@dataclass(frozen=True, eq=False)
class Packages:
    folder: Path  # their files, unpacked; none of their scripts has run
    versions: Versions


@dataclass
class _Study:
    pins: Pins
    is_offline: bool = False


_study: ContextVar[_Study | None] = ContextVar("study", default=None)


@contextmanager
def pinned(pins: Pins) -> Iterator[Pins]:
    """Within this, packages have the versions in `pins`. Others have the mirror's current ones,
    which are added. Outside it, they have those that were fetched last."""
    token = _study.set(_Study(pins))
    try:
        yield pins
    finally:
        _study.reset(token)


def _request(names: list[str], dependencies: bool) -> str:
    return " ".join(sorted(names)) + (", with dependencies" if dependencies else "")


def _in_cache(label: str, identity: object) -> Path:
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return cache_folder() / f"debian-{apt.SUITE}" / f"{label}-{digest[:20]}"


def _record_of(request: str) -> Path:
    return _in_cache("latest", [request, apt.mirror()])


def _fetched_last(request: str) -> Versions | None:
    record = intact(_record_of(request))
    return json.loads(record.content) if record else None


def _root_of(name: str, versions: Versions) -> Path:
    more = f" and {len(versions) - 1} more" if len(versions) > 1 else ""

    def make(scratch: Path, root: Path) -> None:
        with share_bar(f"Fetching {name}{more} from Debian") as show:
            archives = apt.download(versions, scratch, lambda share: show(DOWNLOAD_SHARE * share))
            for done, archive in enumerate(archives, start=1):
                tools.run_tool(["dpkg-deb", "--extract", archive, root])
                show(DOWNLOAD_SHARE + (1 - DOWNLOAD_SHARE) * done / len(archives))

    return unpacked(_in_cache("packages", versions), make)


def _as_pinned(name: str, versions: Versions) -> Packages:
    try:
        return Packages(_root_of(name, versions), versions)
    except (apt.LackingError, HostError) as error:
        raise HostError(
            f"this study keeps the versions of Debian's packages that it began with, and those for "
            f"{name} are not in the cache. Set TEESIM_CACHE to one that has them, or {apt.MIRROR} "
            f"to a snapshot of that time; or begin a new study in another --out. The cause: {error}"
        ) from None


def _current(names: list[str], dependencies: bool) -> Packages:
    versions, request = apt.current(names, dependencies), _request(names, dependencies)
    root = _root_of(names[0], versions)
    if versions != _fetched_last(request):
        write_whole(_record_of(request), json.dumps(versions))
        write_checksum(_record_of(request))
    return Packages(root, versions)


def _unpinned(names: list[str], dependencies: bool, study: _Study | None) -> Packages:
    if not (versions := _fetched_last(_request(names, dependencies))):
        return _current(names, dependencies)
    if study and not study.is_offline:
        with suppress(HostError):
            return _current(names, dependencies)
        study.is_offline = True
        warning = "no mirror of Debian could be asked, so packages are those that were fetched last"
        print(f"teesim: warning: {warning}", file=sys.stderr)
    with suppress(apt.LackingError):  # they are damaged, and the mirror has moved on
        return Packages(_root_of(names[0], versions), versions)
    return _current(names, dependencies)


def fetch(names: list[str], dependencies: bool = False) -> Packages:
    request, study = _request(names, dependencies), _study.get()
    if study and request in study.pins:
        return _as_pinned(names[0], study.pins[request])
    packages = _unpinned(names, dependencies, study)
    if study:
        study.pins[request] = packages.versions
    return packages


def why_unavailable(names: list[str], dependencies: bool = False) -> str | None:
    """Why these cannot be had, as far as is known without trying."""
    return None if _fetched_last(_request(names, dependencies)) else apt.why_missing(names[0])


def fetch_source(name: str) -> Path:
    """The upstream archive of a source package, unpacked."""

    def make(scratch: Path, root: Path) -> None:
        with share_bar(f"Fetching {name}'s source from Debian") as show:
            tools.run_tool(["tar", "-C", root, "-xf", apt.download_source(name, scratch, show)])

    return next(unpacked(_in_cache("source", name), make).iterdir())
