"""What a workload's TOML file says. docs/reference/workloads.md explains each key."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, blaming, unknown
from teesim.common.reading import locate, read_toml
from teesim.common.sources import catalogue
from teesim.common.tables import with_known_keys
from teesim.settings.declarations import PARAMETER, SETTINGS
from teesim.settings.kinds import File, Source, Switch, Words, split_member
from teesim.settings.metrics import parse_metric
from teesim.settings.quantities import Count

SCALES = ("quick", "paper")
COMMAND_KEYS = ("program", "sources", "libraries", "args", "files", "take")
WORKLOAD_KEYS = (
    *COMMAND_KEYS,
    *("description", "root", "env", "stdin", "parameters", "client", "comm"),
    *("packages", "dependencies", "omit", "metric", "better", "same_output"),
)
FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, eq=False)
class Command:
    """One program: a file of the user's, a path in the packages, or C sources."""

    program: str = ""
    packaged: bool = False
    sources: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    args: dict[str, list[str]] = field(default_factory=lambda: {scale: [] for scale in SCALES})
    files: list[str] = field(default_factory=list)  # as in the setting
    take: list[str] = field(default_factory=list)  # patterns of the packages' files
    name: str = ""  # of the program, as it was given: a link's own
    # Sources and objects with the calls of teesim/comm.h, from a host where those need them.
    comm_library: list[str] = field(default_factory=list)

    def fields(self) -> set[str]:
        return set(FIELD.findall(" ".join(word for each in self.args.values() for word in each)))

    def arguments(self, scale: str, values: Mapping[str, Any]) -> list[str]:
        """Braces around anything but the name of a value stay as they are."""
        return [
            FIELD.sub(lambda found: str(values.get(found[1], found[0])), word)
            for word in self.args[scale]
        ]


@dataclass(frozen=True)
class Grouping:
    """Of a workload whose enclaves communicate."""

    group: (
        int | None
    )  # enclaves in each of comm.parties groups; or one group, of one more than that
    parties: int  # unless comm.parties is set

    def size(self, parties: int) -> int:
        return self.group or parties + 1

    def enclaves(self, parties: int) -> int:
        return self.size(parties) * (parties if self.group else 1)

    def fields(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """For its arguments."""
        return {
            "mechanism": settings["comm.mechanism"],
            "size": settings["comm.size"],
            "group": self.size(settings["comm.parties"]),
            "enclaves": settings["enclaves"],
        }


@dataclass(frozen=True, eq=False)
class Workload:
    name: str  # as in the setting
    main: Command
    client: Command | None = None
    tcp_port: int = 0
    root: str | None = None
    stdin: str | None = None
    env: list[str] = field(default_factory=list)
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # by name and scale
    packages: list[str] = field(default_factory=list)
    dependencies: bool = True
    omit: list[str] = field(default_factory=list)
    grouping: Grouping | None = None
    metric: str | None = None  # what `overhead` compares, unless the experiment names one
    better: dict[str, str] = field(default_factory=dict)  # higher or lower, by metric
    same_output: bool = True  # false if it checks its own work, and prints what varies

    @property
    def shipped(self) -> bool:
        return not Path(self.name).is_absolute()

    @property
    def commands(self) -> list[Command]:
        return [self.main, self.client] if self.client else [self.main]

    def values(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Of its parameters, by name."""
        return {
            name: own[settings["scale"]]
            if (given := settings.get(PARAMETER + name)) is None
            else given
            for name, own in self.parameters.items()
        }


def _named(given: object, keys: Iterable[str] | None = None) -> dict[str, Any]:
    """A table whose keys are the user's own names, and so keep their case."""
    if not isinstance(given, dict):
        raise InputError(f"{given!r} is not allowed; give a table")
    for key in given:
        if keys is not None and key not in keys:
            raise unknown("key", key, keys)
    return given


def _texts(table: dict[str, Any], key: str, what: str, pattern: str = r"[^\0]+") -> list[str]:
    given = table.get(key, [])
    texts = given if isinstance(given, list) else [given]
    for text in texts:
        if not (isinstance(text, str) and re.fullmatch(pattern, text)):
            raise InputError(f"{key}: {text!r} is not allowed; give {what}")
    return texts


def _by_scale(given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        return dict.fromkeys(SCALES, given)
    if len(scales := with_known_keys(given, "key", SCALES)) < len(SCALES):
        raise InputError("give both quick and paper, or one value for both")
    return scales


def _words(given: object) -> list[str]:
    if any(
        type(word) not in (str, int, float)
        for word in (given if isinstance(given, list) else [given])
    ):
        raise Words().refuse(given)
    return Words().parse(given, Path()) or []


def _setting(table: dict[str, Any], key: str, folder: Path) -> Any:
    with blaming(key):
        return SETTINGS[key].kind.parse(table.get(key, SETTINGS[key].default), folder)


def _command(table: dict[str, Any], folder: Path, has_packages: bool) -> Command:
    programs, sources = _texts(table, "program", "a file"), _texts(table, "sources", "C files")
    if len(programs) + bool(sources) != 1:
        raise InputError('give either program = "FILE" or sources = ["FILE.c"]')
    packaged = has_packages and any(each.startswith("/") for each in programs)
    with blaming("sources" if sources else "program"):
        paths = (
            programs
            if packaged
            else [
                str((Source if sources else File)().parse(each, folder))
                for each in programs + sources
            ]
        )
    with blaming("args"):
        args = {scale: _words(words) for scale, words in _by_scale(table.get("args", [])).items()}
    take = _texts(table, "take", "absolute paths", r"/[^\0]+")
    libraries = _texts(table, "libraries", "absolute paths", r"/[^\0]+")
    if (take or libraries) and not has_packages:
        raise InputError("take and libraries name files of Debian's packages; list the packages")
    if libraries and not sources:
        raise InputError("libraries are for linking sources; a program's own are found for it")
    files = _setting(table, "files", folder)
    if sources:
        return Command("", False, paths, libraries, args, files, take)
    return Command(paths[0], packaged, [], [], args, files, take, Path(programs[0]).name)


def _parameters(given: object, commands: list[Command]) -> dict[str, dict[str, Any]]:
    used, parameters = set().union(*(command.fields() for command in commands)), {}
    for name, values in _named(given).items():
        with blaming(name):
            # Settings would read a table with a `value` as that value.
            if PARAMETER + name not in SETTINGS or name in ("seed", "value"):
                raise InputError(
                    "give a name in small letters, digits and _, other than seed or value"
                )
            if name not in used:
                raise InputError(f"no argument has {{{name}}}; add one, or remove this")
            kind = SETTINGS[PARAMETER + name].kind
            parameters[name] = {
                scale: kind.parse(value, Path()) for scale, value in _by_scale(values).items()
            }
    return parameters


def _grouping(given: object) -> Grouping:
    table = with_known_keys(given, "key", ["group", "parties"])
    with blaming("group"):
        group = table.get("group", 2)
        size = None if group == "all" else int(Count(2, 16).parse(group, Path()))
    with blaming("parties"):
        return Grouping(size, int(Count(1, 256).parse(table.get("parties", 1), Path())))


def _workload(name: str, table: dict[str, Any], folder: Path) -> Workload:
    table = with_known_keys(table, "key", [*WORKLOAD_KEYS, "programs"])
    packages = _texts(table, "packages", "names of Debian's packages", r"[a-z0-9][a-z0-9+.-]+")
    main, client, tcp_port = _command(table, folder, bool(packages)), None, 0
    if "client" in table:
        with blaming("[client]"):
            part = with_known_keys(table["client"], "key", [*COMMAND_KEYS, "port"])
            client = _command(part, folder, bool(packages))
            with blaming("port"):
                tcp_port = int(Count(2, 65535).parse(part["port"], folder)) if "port" in part else 0
    with blaming("[parameters]"):
        parameters = _parameters(table.get("parameters", {}), [main, client] if client else [main])
    with blaming("dependencies"):
        dependencies = Switch().parse(table.get("dependencies", True), folder)
    with blaming("same_output"):
        same_output = Switch().parse(table.get("same_output", True), folder)
    root, stdin, env = (_setting(table, key, folder) for key in ("root", "stdin", "env"))
    omit = _texts(table, "omit", "names of libraries")
    with blaming("[comm]"):
        grouping = _grouping(table["comm"]) if "comm" in table else None
    return Workload(
        name,
        main,
        client,
        tcp_port,
        root,
        stdin,
        env,
        parameters,
        packages,
        dependencies,
        omit,
        grouping,
        *parse_metric(table),
        same_output,
    )


def _is_program(path: Path) -> bool:
    if not path.is_file() or {".o", ".so"} & set(path.suffixes):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _suite(table: dict[str, Any], folder: Path) -> dict[str, dict[str, Any]]:
    """Each member's table, as if it had a file of its own."""
    if table.keys() & {"program", "sources"}:
        raise InputError("give programs for a suite, or else program or sources; not both")
    found: dict[str, Path] = {}
    for pattern in _texts(table, "programs", "folders or patterns"):
        path = locate(pattern, folder)
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=folder)  # noqa: PTH207 (it may be absolute)
        paths = path.iterdir() if path.is_dir() else (folder / name for name in names)
        if not (programs := sorted(filter(_is_program, paths))):
            raise InputError(f"programs: there is no ELF program in {path}")
        for program in programs:
            if found.setdefault(program.name, program) != program:
                raise InputError(f"programs: two are named {program.name}; rename one")
    if not found:
        raise InputError("programs: give a folder, or a pattern such as bin/*")
    shared = {key: value for key, value in table.items() if key not in ("programs", "each")}
    with blaming("[each]"):
        own = _named(table.get("each", {}), found)
        return {
            name: shared
            | with_known_keys(own.get(name, {}), "key", WORKLOAD_KEYS)
            | {"program": os.path.relpath(path, folder)}
            for name, path in found.items()
        }


def _read(path: Path) -> dict[str, Any]:
    table = read_toml(path)
    with blaming(path):
        return with_known_keys(table, "key", [*WORKLOAD_KEYS, "programs", "each"])


def _file_of(name: str) -> Path | None:
    if not Path(name).is_absolute():
        return catalogue("workloads")[name]
    return Path(name) if name.lower().endswith(".toml") else None


def members(given: str | list[str] | None) -> list[str]:
    """The workloads that the setting names, with each suite's programs in its place."""
    names = []
    for name in [given] if isinstance(given, str) else given or []:
        path = _file_of(name) if Path(name).is_absolute() else None
        if path and "programs" in (table := _read(path)):
            with blaming(path):
                names += [f"{name}:{member}" for member in _suite(table, path.parent)]
        else:
            names.append(name)
    return names


def load_workload(name: str) -> Workload:
    """`name` is one of those that members() gives."""
    file, member = split_member(name)
    if not (path := _file_of(file)):
        return Workload(name, Command(name, name=Path(name).name))
    table = _read(path)
    with blaming(path):
        if member is not None:
            if "programs" not in table:
                raise InputError(f"it is not a suite; leave out :{member}")
            if member not in (suite := _suite(table, path.parent)):
                raise unknown("program", member, suite)
            table = suite[member]
        return _workload(name, table, path.parent)


def parameters_of(names: Iterable[str], args_replaced: bool) -> set[str]:
    """The settings that some of these workloads would put in their arguments."""
    return {
        PARAMETER + parameter
        for workload in map(load_workload, names)
        for command in workload.commands[args_replaced:]
        for parameter in command.fields() & workload.parameters.keys()
    }


def check_parameters(keys: Iterable[str], names: Iterable[str], args_replaced: bool) -> None:
    """Refuses a parameter among the settings `keys` that none of these workloads would use."""
    given = [key for key in keys if key.startswith(PARAMETER)]
    offered = parameters_of(names if given else (), args_replaced)
    for key in given:
        if key not in offered:
            none = "args takes their place" if args_replaced else "this workload has none"
            raise unknown("parameter", key, sorted(offered), "" if offered else none)
