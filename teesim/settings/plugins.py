"""Policies and designs as source files, and the settings that they declare."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from teesim.common.errors import InputError, blaming
from teesim.common.reading import read_file
from teesim.common.sources import ROOT
from teesim.settings.declarations import PLUGIN, SETTINGS
from teesim.settings.kinds import CPP, Pluggable
from teesim.settings.paths import unresolved
from teesim.settings.quantities import Amount
from teesim.settings.setting import Setting

_COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*', re.DOTALL)
_NUMBER = r"\s*(0|[1-9]\d{0,18}|0x[0-9a-fA-F]{1,15})[uUlL]*\s*"
_SETTING = re.compile(
    rf'\s*([a-z][a-z0-9_]*)\s*,{_NUMBER},{_NUMBER},{_NUMBER},\s*"((?:\\.|[^"\\])*)"'
)


@dataclass(frozen=True)
class Plugin:
    key: str  # the setting that chooses it
    path: Path  # a file or a folder
    files: tuple[Path, ...]  # with the headers that they include from beside them
    settings: tuple[Setting, ...]

    def __str__(self) -> str:
        return f"{self.key}={self.path}"

    @property
    def is_users(self) -> bool:
        return not self.path.is_relative_to(ROOT / "firmware")

    @functools.cached_property
    def name(self) -> str:
        """All that firmware learns of its path, which must not bear on a result."""
        return self.path.stem.encode(errors="replace").decode()

    def ending_in(self, *suffixes: str) -> list[str]:
        """Those of teesim's own are relative, so that no path of this computer is in an image."""
        chosen = [file for file in self.files if not suffixes or file.suffix in suffixes]
        return [str(file if self.is_users else file.relative_to(ROOT)) for file in chosen]


def _code(path: Path) -> str:
    """Without comments, and with each line where it was."""
    text = "\n".join(read_file(path).decode("utf-8-sig", errors="replace").splitlines())
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def _with_headers(files: list[Path]) -> dict[Path, str]:
    found: dict[Path, str] = {}
    while files:
        if (file := files.pop(0)) not in found:
            found[file] = _code(file)
            named = re.findall(r'#\s*include\s*"([^"\0]+)"', found[file])
            files += [unresolved(path) for name in named if (path := file.parent / name).is_file()]
    return found


def _setting(arguments: str) -> Setting:
    if not (found := _SETTING.match(arguments)):
        raise InputError(
            'write SETTING(name, default, least, most, "help"), with a lower-case name and '
            "plain whole numbers"
        )
    default, least, most = (int(number, 0) for number in found.group(2, 3, 4))
    if not least <= default <= most:
        raise InputError(f"the default of {found[1]} is not from {least} to {most}")
    return Setting(PLUGIN + found[1], Amount(least, most), default, found[5], "firmware")


def _declarations(file: Path, code: str) -> list[Setting]:
    settings = []
    for call in re.finditer(r"^[ \t]*(SETTING|COUNTER)\s*\(", code, re.MULTILINE):
        arguments, line = code[call.end() :], code.count("\n", 0, call.start()) + 1
        with blaming(f"{file}:{line}"):
            if call[1] == "SETTING":
                settings.append(_setting(arguments))
            elif not re.match(r'\s*\w+\s*,\s*"[a-z]\w*(\.\w+)+"', arguments, re.ASCII):
                raise InputError('write COUNTER(variable, "group.name"), with a dot in the name')
    return settings


def load_plugin(key: str, value: str) -> Plugin | None:
    """`value` is as its kind leaves it. Gives None for a choice that is part of the simulator."""
    kind = SETTINGS[key].kind
    assert isinstance(kind, Pluggable)
    if not (path := kind.source_of(value)):
        return None
    inside = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    code = _with_headers([file for file in inside if file.suffix in (".c", ".S", ".zig", *CPP)])
    settings = [each for file, text in code.items() for each in _declarations(file, text)]
    return Plugin(key, path, tuple(code), tuple(settings))


def declared_by(plugins: list[Plugin]) -> dict[str, Setting]:
    declared: dict[str, Setting] = {}
    for plugin in plugins:
        for setting in plugin.settings:
            if declared.setdefault(setting.key, setting) != setting:
                raise InputError(
                    f"{plugin.path}: {setting.key} is declared twice, in different ways; rename one"
                )
    return declared
