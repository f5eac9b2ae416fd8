"""The interpreter and shared libraries of dynamically linked programs."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch

from teesim.common.elf import Elf
from teesim.common.errors import InputError, blaming
from teesim.jobs.files import Entry, Root, file_at, follow, link_entry, place

GLIBC_INTERPRETER = "ld-linux-riscv64-lp64d.so.1"
# Where Debian's interpreter looks, in its order.
FOLDERS = ("/lib/riscv64-linux-gnu", "/usr/lib/riscv64-linux-gnu", "/lib", "/usr/lib")


class Linker:
    """Completes a root. One that came with its own interpreter has its own C library too, and
    gets nothing from `supply`, which gives a Debian library by its name."""

    def __init__(
        self,
        root: Root,
        environment: Sequence[str],
        supply: Callable[[str], Entry | None],
        omit: Sequence[str] = (),
    ) -> None:
        self._root, self._supply, self._omit = root, supply, omit
        variables = dict(word.split("=", 1) for word in environment)
        self._first = variables.get("LD_LIBRARY_PATH", "").split(":")
        self._supplied: set[str] = set()
        self._last: tuple[bool, set[str]] | None = None  # of a program: as for _add_needed()

    def link(self, elf: Elf, path: str) -> None:
        """`path` is that of the file in the root, or empty. A library is taken to be opened by
        the last program linked, and is only data if there was none."""
        if not (interpreter := elf.interpreter):
            if self._last:
                self._add_needed(elf, path, [], *self._last)
            return
        name = posixpath.basename(interpreter)
        if not file_at(self._root.get, interpreter):
            if name != GLIBC_INTERPRETER or not (entry := self._supply(name)):
                raise InputError(
                    f"its interpreter {interpreter} is missing; give a --root that has it, "
                    "or link with -static"
                )
            place(self._root, follow(self._root.get, interpreter), entry)
            self._supplied.add(interpreter)
        own = interpreter not in self._supplied
        # musl's interpreter is its C library. glibc opens libgcc_s to end a thread.
        seen = {name, "libc.so"} if name.startswith("ld-musl") else {name}
        self._last = own, seen
        self._add_needed(elf, path, [], own, seen)
        if not own and not self._find("libgcc_s.so.1", [], own):
            self._from_debian("libgcc_s.so.1")

    def _add_needed(
        self, elf: Elf, path: str, inherited: list[str], own: bool, seen: set[str]
    ) -> None:
        origin = posixpath.dirname(path) or "/"
        folders = [
            folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
            for folder in elf.library_folders
        ] + inherited
        # The interpreter goes breadth first, so a library may rely on its parent's search.
        names = [name for name in elf.libraries if name not in seen]
        seen.update(names)
        for name in names:
            found = self._find(name, folders, own)
            if not found and any(fnmatch(name, pattern) for pattern in self._omit):
                place(self._root, f"{FOLDERS[0]}/{name}", link_entry("libc.so.6"))
                continue
            found = found or (None if own else self._from_debian(name))
            if not found or not (content := self._root[found].content):
                raise InputError(
                    f"it needs the library {name}; add it with --file FILE="
                    f"{posixpath.join('/usr/lib', name)}, or name its package in a workload file"
                )
            with blaming(name):
                self._add_needed(content.elf, found, folders, own, seen)

    def _candidates(self, name: str, folders: list[str], own: bool) -> Iterator[str]:
        if "/" in name:
            yield name
            return
        yield from (f"{each}/{name}" for each in (*self._first, *folders, *FOLDERS) if each)
        if own:  # another interpreter has other folders, or a cache of them
            yield from (path for path in self._root if path.endswith(f"/{name}"))

    def _find(self, name: str, folders: list[str], own: bool) -> str | None:
        find = self._root.get
        paths = self._candidates(name, folders, own)
        return next((follow(find, path) for path in paths if file_at(find, path)), None)

    def _from_debian(self, name: str) -> str | None:
        if "/" in name or not (entry := self._supply(name)):
            return None
        path = follow(self._root.get, f"{FOLDERS[0]}/{name}")
        place(self._root, path, entry)
        return path
