"""The kinds of value that a setting can take, each parsed from TOML, Python or a command line."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teesim.common.errors import InputError, unknown
from teesim.common.reading import locate
from teesim.common.sources import ROOT, catalogue
from teesim.common.writing import is_stream
from teesim.settings.paths import listed_paths, shown_paths, unresolved

CPP = (".cc", ".cpp")


class Kind(ABC):
    @abstractmethod
    def parse(self, given: object, folder: Path) -> Any:
        """The value in its one canonical form. Paths are relative to `folder`."""

    @abstractmethod
    def describe(self) -> str:
        """What is allowed, for help and for errors."""

    def show(self, value: Any) -> str:
        """The value as a user would write it."""
        return "" if value is None else str(value)

    def refuse(self, given: object) -> InputError:
        return InputError(f"{given!r} is not allowed; give {self.describe()}")


class Switch(Kind):
    def parse(self, given: object, folder: Path) -> bool:
        word = str(given).strip().lower()
        if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise self.refuse(given)
        return word in ("true", "yes", "on", "1")

    def describe(self) -> str:
        return "true or false"

    def show(self, value: Any) -> str:
        return str(value).lower()


class Choice(Kind):
    def __init__(self, *names: str, found: Callable[[], Iterable[str]] = tuple) -> None:
        self._fixed, self._found = names, found

    def names(self) -> list[str]:
        return [*self._fixed, *self._found()]

    def find(self, given: object) -> str | None:
        word = str(given).replace(" ", "").lower()
        return next((name for name in self.names() if name.lower() == word), None)

    def parse(self, given: object, folder: Path) -> str:
        if name := self.find(given):
            return name
        raise unknown("value", str(given), self.names())

    def describe(self) -> str:
        return " or ".join(self.names())


class Names(Kind):
    """Any of some names, or `none`."""

    def __init__(self, *names: str) -> None:
        self.one = Choice(*names)

    def parse(self, given: object, folder: Path) -> list[str]:
        listed = given if isinstance(given, list | tuple) else str(given).replace(",", " ").split()
        chosen = {self.one.parse(name, folder) for name in listed if str(name).lower() != "none"}
        return [name for name in self.one.names() if name in chosen]

    def describe(self) -> str:
        return f"any of {', '.join(self.one.names())}, or none"

    def show(self, value: Any) -> str:
        return ",".join(value) or "none"


class File(Kind):
    noun, exists = "file", staticmethod(Path.is_file)

    def parse(self, given: object, folder: Path) -> str | None:
        if given is None or given == "":
            return None
        path = locate(given, folder).resolve()
        if not self.exists(path):
            raise InputError(f"there is no {self.noun} {path}")
        return str(path)

    def describe(self) -> str:
        return f"a {self.noun}"


class Stream(File):
    """Also a pipe or a device, which is read to its end before the run."""

    def parse(self, given: object, folder: Path) -> str | None:
        if given and not (path := locate(given, folder)).is_file() and is_stream(path):
            return str(path.absolute())
        return super().parse(given, folder)


KERNELS = "kernels"


class Firmware(File):
    """A file, or the one image that is shipped."""

    def parse(self, given: object, folder: Path) -> str | None:
        is_shipped = str(given) == KERNELS and not (folder / KERNELS).is_file()
        return KERNELS if is_shipped else super().parse(given, folder)

    def describe(self) -> str:
        return f"a file, or {KERNELS}"


class Source(File):
    def parse(self, given: object, folder: Path) -> str | None:
        return super().parse(given, folder) and str(unresolved(locate(given, folder)))


class Files(Kind):
    def parse(self, given: object, folder: Path) -> list[str]:
        names = [] if given is None else listed_paths(given, folder)
        return [path for name in names if (path := File().parse(name, folder))]

    def describe(self) -> str:
        return "a file, or a list of them"

    def show(self, value: Any) -> str:
        return shown_paths(value)


class Plain(Kind):
    """A number if it is written as one, so that an axis of them is numeric; or else text."""

    def parse(self, given: object, folder: Path) -> str | float:
        text = str(given).lower() if isinstance(given, bool) else str(given)
        if isinstance(given, list | tuple | dict | None):
            raise self.refuse(given)
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
            number = float(text) if "." in text else int(text)
            if str(number) == text:
                return number
        return Line(self.describe()).parse(text, folder)

    def describe(self) -> str:
        return "a number or a line of text"


@dataclass(frozen=True)
class Line(Kind):
    """One line of text, or none."""

    form: str = "a line of text"
    pattern: str = ".*"

    def parse(self, given: object, folder: Path) -> str:
        text = "" if given is None else str(given)
        if text and not re.fullmatch(
            rf"(?=[^\0\n\ud800-\udfff]{{,4096}}\Z)(?:{self.pattern})", text
        ):
            raise self.refuse(given)
        return text

    def describe(self) -> str:
        return self.form


class NameOrFile(Choice):
    """One of the TOML files that ship in a folder, or a file of the user's."""

    def __init__(self, what: str, shipped: str) -> None:
        super().__init__(found=lambda: catalogue(shipped))
        self.what = what

    def parse(self, given: object, folder: Path) -> str:
        path = locate(given, folder).resolve()
        if name := self.find(given):
            return name
        if path.is_file():
            return str(path)
        listing = f"it is not a file either. `teesim list {self.what}s` shows the built-in ones"
        raise unknown(self.what, str(given), self.names(), listing)

    def describe(self) -> str:
        return "a built-in name or a file"


class Pluggable(Choice):
    """A built-in name, or the user's own source file or folder."""

    def __init__(self, *names: str, shipped: str = "", suffixes: tuple[str, ...] = ()) -> None:
        """`names` are part of the simulator. With no suffixes, a plug-in is a folder."""
        pattern = "*" + "".join(suffixes[:1])
        self._shipped = {path.stem: path for path in (ROOT / shipped).glob(pattern) if shipped}
        self._suffixes = suffixes
        self._own = f"a {' or '.join(suffixes)} file" if suffixes else "a folder of .c files"
        super().__init__(*names, *sorted(self._shipped))

    def parse(self, given: object, folder: Path) -> str:
        if not isinstance(given, Path) and (name := self.find(given)):
            return name
        path = unresolved(locate(given, folder))
        if not given or not path.exists():
            listing = f"give {self.describe()} (there is no {path})"
            raise unknown("value", str(given), self.names(), listing)
        if self._suffixes:
            fits = path.is_file() and path.suffix in self._suffixes
        else:
            fits = any(path.glob("*.c"))
        if not fits:
            raise InputError(f"{path} is not {self._own}; `teesim new` writes one")
        return str(path)

    def source_of(self, value: str) -> Path | None:
        return Path(value) if Path(value).is_absolute() else self._shipped.get(value)

    def describe(self) -> str:
        return f"{', '.join(self.names())} or {self._own}"


def split_member(workload: str) -> tuple[str, str | None]:
    """SUITE.toml:PROGRAM names one program of a suite."""
    found = re.fullmatch(r"(.*\.toml):([^/]+)", workload, re.IGNORECASE | re.DOTALL)
    return (found[1], found[2]) if found else (workload, None)


class _Workload(NameOrFile):
    def parse(self, given: object, folder: Path) -> str:
        file, member = split_member(str(given))
        if not self.find(file) and file and (folder / file).is_dir():
            raise InputError(
                f'{file} is a folder; for a suite, give a TOML file with programs = "{file}"'
            )
        return super().parse(file, folder) + (f":{member}" if member else "")


class Workloads(Kind):
    """One workload, or a list of them."""

    one = _Workload("workload", "workloads")

    def parse(self, given: object, folder: Path) -> str | list[str] | None:
        if given is None:
            return None
        if not (names := [self.one.parse(name, folder) for name in listed_paths(given, folder)]):
            raise self.refuse(given)
        return names[0] if len(names) == 1 else names

    def describe(self) -> str:
        return f"{self.one.describe()}, or a list of them"

    def show(self, value: Any) -> str:
        return shown_paths(value) if isinstance(value, list) else super().show(value)


@dataclass(frozen=True)
class Words(Kind):
    """A list of strings; a single string is split as a shell would."""

    each: str = ""  # what each word looks like
    pattern: str = ""  # how it starts

    def parse(self, given: object, folder: Path) -> list[str] | None:
        if given is None:
            return None
        try:
            words = given if isinstance(given, list | tuple) else shlex.split(str(given))
        except ValueError as error:
            raise InputError(f"{given!r}: {str(error).lower()}") from None
        # A NUL would end the word early, and a surrogate stands for bytes that are not text.
        whole_text = rf"(?={self.pattern})[^\0\ud800-\udfff]*"
        if not all(re.fullmatch(whole_text, str(word)) for word in words):
            raise self.refuse(given)
        return [str(word) for word in words]

    def describe(self) -> str:
        return f"a list of {self.each or 'words'}"

    def show(self, value: Any) -> str:
        return shlex.join(value or [])


class Isa(Kind):
    """Spike knows more, but these are the extensions that the timing and MMU models cover."""

    extensions = (
        *("zba", "zbb", "zbc", "zbkb", "zbkc", "zbkx", "zbs", "zfa", "zfh", "zicclsm", "zicntr"),
        *("zicond", "zicsr", "zifencei", "zihintpause", "zihpm", "zknd", "zkne", "zknh"),
    )

    def parse(self, given: object, folder: Path) -> str:
        base, *added = str(given).strip().lower().split("_")
        letters = re.fullmatch("rv64(?:gc|imafdc)(h?)", base)
        if not letters or not set(added) <= {"h", *self.extensions}:
            raise self.refuse(given)
        hypervisor = "h" if letters[1] or "h" in added else ""
        # The counters are how a guest tells the time.
        return "_".join([f"rv64imafdc{hypervisor}", *sorted({"zicntr", *added} - {"h"})])

    def describe(self) -> str:
        return f"rv64gc or rv64gch, then any of _{', _'.join(self.extensions)}"
