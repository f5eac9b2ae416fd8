"""From a workload's description to what starts in the enclave, and on the host."""

import functools
import posixpath
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.build import debian
from teesim.build.cache import Artefact
from teesim.common.elf import Elf
from teesim.common.errors import InputError, blaming
from teesim.common.sources import ROOT
from teesim.jobs.compiling import compile_program
from teesim.jobs.files import (
    Entry,
    Root,
    check_limits,
    file_at,
    follow,
    place,
    program_entry,
    read_entry,
    read_tree,
    size_of,
)
from teesim.jobs.libraries import FOLDERS, Linker
from teesim.settings.placements import split_placement
from teesim.settings.workloads import Command, Workload, load_workload

# Every fetch has these, and they are all that a dynamic program gets without asking.
C_LIBRARIES = ("libc6", "libgcc-s1", "libstdc++6", "libatomic1")
LAUNCHER = Workload("launcher", Command(sources=[str(ROOT / "workloads/common/launcher.c")]))


@dataclass(frozen=True)
class Start:
    executable: Artefact
    path: str  # of the executable, if it lies in the root
    arguments: list[str]
    root: Root
    packages: dict[str, str]  # the version of each


@dataclass(frozen=True)
class _Added:
    """What the settings of these names add."""

    root: str | None = None
    files: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    @classmethod
    def by(cls, settings: Mapping[str, Any]) -> "_Added":
        return cls(settings["root"], tuple(settings["files"]), tuple(settings["env"]))


@dataclass
class _Contents:
    root: Root = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)  # of each command's executable
    packages: dict[str, str] = field(default_factory=dict)


def _request(workload: Workload) -> tuple[list[str], bool]:
    names = list(dict.fromkeys([*workload.packages, *C_LIBRARIES]))
    return names, workload.dependencies and bool(workload.packages)


def packages_of(workload: Workload) -> debian.Packages:
    return debian.fetch(*_request(workload))


def why_unavailable(name: str) -> str | None:
    """What this computer lacks to fetch a workload's packages. Nothing is fetched."""
    workload = load_workload(name)
    return debian.why_unavailable(*_request(workload)) if workload.packages else None


class Commands:
    """Fetches, reads and compiles each thing once."""

    def __init__(self, read: Callable[[str], Artefact]) -> None:
        self._read = read
        self._tree = functools.cache(lambda path: read_tree(Path(path)))
        self._entry = functools.cache(read_entry)
        self._executable = functools.cache(self._make_executable)
        self._contents = functools.cache(self._make_contents)
        self._users_files = functools.cache(self._read_users_files)
        self._packages = functools.cache(packages_of)

    def check(self, workload: Workload, settings: Mapping[str, Any]) -> None:
        """As much as can be checked with nothing built or fetched."""
        for command in workload.commands:
            if command.program and not command.packaged:
                self._executable(workload, command)
        self._users_files(workload, tuple(workload.commands), _Added.by(settings))

    def starts(self, workload: Workload, settings: Mapping[str, Any]) -> tuple[Start, Start | None]:
        """What the enclave runs, and what the host does."""
        values = workload.values(settings) | {"seed": settings["seed"]}
        if workload.grouping:
            values |= workload.grouping.fields(settings)
        words = {each: each.arguments(settings["scale"], values) for each in workload.commands}
        if settings["args"] is not None:
            words[workload.main] = settings["args"]

        def start(*commands: Command) -> Start:
            added = _Added.by(settings) if workload.main in commands else _Added()
            contents = self._contents(workload, commands, added)
            if workload.tcp_port:
                lines = {
                    each: [path, *words[each]]
                    for each, path in zip(commands, contents.paths, strict=True)
                }
                server, client = (lines.get(each, []) for each in workload.commands)
                executable, path = self._executable(LAUNCHER, LAUNCHER.main), ""
                arguments = ["launcher", str(workload.tcp_port), str(len(server)), *server, *client]
            else:
                executable, (path,) = self._executable(workload, commands[0]), contents.paths
                # As a shell would call it. Python, for one, finds itself by that.
                in_folder = posixpath.dirname(path) not in ("", "/")
                name = _name_of(workload, commands[0])
                called = path if in_folder and posixpath.basename(path) == name else name
                arguments = [called, *words[commands[0]]]
            return Start(executable, path, arguments, contents.root, contents.packages)

        if workload.client and (settings["client"] == "host" or not workload.tcp_port):
            return start(workload.main), start(workload.client)
        return start(*workload.commands), None

    def _finder(self, workload: Workload) -> Callable[[str], Entry | None]:
        folder = self._packages(workload).folder
        return lambda path: self._entry(folder / path.lstrip("/"))

    def _packaged(self, workload: Workload, path: str) -> Artefact:
        entry = file_at(self._finder(workload), path)
        if not (entry and entry.content):
            raise InputError(f"its packages have no file {path}")
        return entry.content

    def _make_executable(self, workload: Workload, command: Command) -> Artefact:
        with blaming(workload.name):
            if command.sources:
                libraries = [self._packaged(workload, each).path for each in command.libraries]
                packages = self._packages(workload) if libraries else None
                name = _name_of(workload, command)
                if workload.shipped:
                    name = posixpath.join(posixpath.dirname(workload.name), name)
                return compile_program(name, command, libraries, packages, workload.shipped)
            packaged = self._packaged(workload, command.program) if command.packaged else None
        program = packaged or self._read(command.program)
        with blaming(command.program):
            program.elf.check_program()
        return program

    def _read_users_files(
        self, workload: Workload, commands: tuple[Command, ...], added: _Added
    ) -> Root:
        """The workload's, and over them those of the settings."""
        own_top = workload.root if workload.main in commands else None
        own_files = [file for command in commands for file in command.files]
        placements = [
            (own_top, "/"),
            *map(split_placement, own_files),
            (added.root, "/"),
            *map(split_placement, added.files),
        ]
        root: Root = {}
        for source, target in placements:
            if source:
                with blaming(source):
                    for path, entry in self._tree(source).items():
                        place(root, posixpath.normpath(target.rstrip("/") + path or "/"), entry)
                    check_limits(len(root), size_of(root))
        for folder in ("/dev", "/proc", "/tmp"):
            if file_at(root.get, folder):
                raise InputError(f"{folder} is a folder; to put a file in it, write FILE={folder}/")
        return root

    def _make_contents(
        self, workload: Workload, commands: tuple[Command, ...], added: _Added
    ) -> _Contents:
        contents = _Contents(dict(self._users_files(workload, commands, added)))
        root = contents.root

        def library(name: str) -> Entry | None:
            contents.packages |= self._packages(workload).versions
            linked = [
                path for each in commands for path in each.libraries if path.endswith(f"/{name}")
            ]
            found = (
                file_at(self._finder(workload), path)
                for path in linked + [f"{each}/{name}" for each in FOLDERS]
            )
            return next(filter(None, found), None)

        if workload.packages:
            with blaming(workload.name):
                contents.packages |= self._packages(workload).versions
        # The programs that may be started, or opened by one: a user's only if executable.
        given = [
            split_placement(each)[1]
            for command in commands
            for each in (*command.files, *added.files)
        ]
        others = [
            path
            for path in given
            if (entry := file_at(root.get, path)) and entry.mode & stat.S_IXUSR
        ]
        for command in commands:
            with blaming(workload.name):
                others += self._take(workload, command, root)
            contents.paths.append(self._place_executable(workload, command, root))

        linker = Linker(root, [*workload.env, *added.env], library, workload.omit)
        for command, path in zip(commands, contents.paths, strict=True):
            if (elf := self._executable(workload, command).elf).dynamic:
                with blaming(command.program or workload.name):
                    linker.link(elf, path)
        found = {path: each for path in others if (each := _linked_dynamically(root, path))}
        for path in sorted(found, key=lambda path: not found[path].dynamic):  # programs first
            with blaming(path):
                linker.link(found[path], follow(root.get, path))
        check_limits(len(root), size_of(root))
        return contents

    def _take(self, workload: Workload, command: Command, root: Root) -> list[str]:
        """A link is taken as the file that it leads to. The user's files come first."""
        taken: list[str] = []
        for pattern in command.take:
            folder, find = self._packages(workload).folder, self._finder(workload)
            matches = sorted(folder.glob(pattern.strip("/") or "*"))
            below = [each for match in matches for each in (match, *sorted(match.rglob("*")))]
            paths = [posixpath.normpath(f"/{each.relative_to(folder)}") for each in below]
            if not (entries := {path: entry for path in paths if (entry := file_at(find, path))}):
                raise InputError(f"take: its packages have no file {pattern}")
            for path, entry in entries.items():
                if not file_at(root.get, path):
                    place(root, path, entry)
            taken += entries
        return taken

    def _place_executable(self, workload: Workload, command: Command, root: Root) -> str:
        executable = self._executable(workload, command)
        for path, entry in root.items():
            if entry.content and entry.content.path == executable.path and not command.packaged:
                root[path] = program_entry(executable)
                return path
        if not (command.packaged or workload.client):
            return ""
        path = (
            command.program if command.packaged else f"/usr/local/bin/{_name_of(workload, command)}"
        )
        place(root, path, program_entry(executable))
        return path


@functools.lru_cache
def _name_of(workload: Workload, command: Command) -> str:
    role = "-client" if command is workload.client else ""
    return command.name or Path(workload.name).stem + role


def _linked_dynamically(root: Root, path: str) -> Elf | None:
    entry = file_at(root.get, path)
    try:
        return (
            entry.content.elf if entry and entry.content and entry.content.elf.libraries else None
        )
    except InputError:  # it is only data
        return None
