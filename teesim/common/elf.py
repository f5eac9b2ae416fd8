"""RISC-V ELF files: checking them, loading them, and naming their addresses."""

import bisect
import functools
import hashlib
import io
import itertools
import os
import struct
from dataclasses import dataclass

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from teesim.common.errors import InputError
from teesim.common.layouts import MAX_SEGMENTS, MONITOR_BASE, PIE_BASE, SEGMENTS_END

_PARSE_ERRORS = (ELFError, ConstructError, ValueError, OverflowError, AssertionError, struct.error)
_UNDEFINED, _FILE = 0, 4  # SHN_UNDEF and STT_FILE


@dataclass(frozen=True)
class Segment:
    virtual: int
    physical: int
    content: bytes
    size: int


@dataclass(frozen=True)
class Symbol:
    address: int
    size: int


def _check_header(file: ELFFile) -> None:
    header = file.header
    if header.e_machine != "EM_RISCV":
        machine = file.get_machine_arch().replace("x64", "x86-64")
        raise InputError(f"built for {machine}, not RISC-V; compile it for riscv64")
    if file.elfclass != 64 or not file.little_endian:
        kind = "RV32" if file.elfclass == 32 else "big-endian RISC-V"
        raise InputError(f"built for {kind}; compile it for little-endian RV64")
    if header.e_type not in ("ET_EXEC", "ET_DYN"):
        raise InputError("not an executable; link it first")
    if header.e_phnum > MAX_SEGMENTS or header.e_phentsize != 56:
        raise InputError(f"its segment table is damaged, or has over {MAX_SEGMENTS} entries")


class Elf:
    """A whole, little-endian RV64 executable. Anything else is an InputError."""

    def __init__(self, content: bytes) -> None:
        if not content.startswith(b"\x7fELF"):
            raise InputError("not an ELF file; give a RISC-V executable")
        try:
            file = ELFFile(io.BytesIO(content))
            _check_header(file)
            headers = [segment.header for segment in file.iter_segments()]
        except InputError:
            raise
        except _PARSE_ERRORS:
            raise InputError("the ELF file is cut short or damaged; copy it again") from None
        loaded = [each for each in headers if each.p_type == "PT_LOAD" and each.p_memsz]
        header = file.header
        ends = [header.e_shoff + header.e_shnum * header.e_shentsize]
        if max(ends + [each.p_offset + each.p_filesz for each in loaded]) > len(content):
            raise InputError("the ELF file is cut short; copy it again")
        if not loaded or any(each.p_filesz > each.p_memsz for each in loaded):
            raise InputError("the ELF file has nothing valid to load; link it as an executable")

        self._content = content
        self.entry: int = header.e_entry
        self.relocatable = header.e_type == "ET_DYN"
        interpreters = [
            os.fsdecode(content[each.p_offset : each.p_offset + each.p_filesz].partition(b"\0")[0])
            for each in headers
            if each.p_type == "PT_INTERP"
        ]
        self.dynamic = bool(interpreters)
        self.interpreter = interpreters[0] if interpreters else None
        self.segments = [
            Segment(
                each.p_vaddr,
                each.p_paddr,
                content[each.p_offset : each.p_offset + each.p_filesz],
                each.p_memsz,
            )
            for each in loaded
        ]

    @property
    def load_offset(self) -> int:
        """What the runtime adds to a program's addresses."""
        return PIE_BASE if self.relocatable else 0

    @property
    def firmware_offset(self) -> int:
        """Position-independent firmware goes at the start of RAM."""
        return MONITOR_BASE if self.relocatable and self.segments[0].physical < MONITOR_BASE else 0

    def _dynamic_strings(self, *tags: str) -> list[str]:
        try:
            return [
                getattr(tag, tag.entry.d_tag.removeprefix("DT_").lower())
                for segment in ELFFile(io.BytesIO(self._content)).iter_segments()
                if isinstance(segment, DynamicSegment)
                for tag in segment.iter_tags()
                if tag.entry.d_tag in tags
            ]
        except _PARSE_ERRORS:
            raise InputError("its list of libraries is damaged; copy it again") from None

    @functools.cached_property
    def libraries(self) -> list[str]:
        return self._dynamic_strings("DT_NEEDED")

    @functools.cached_property
    def library_folders(self) -> list[str]:
        paths = self._dynamic_strings("DT_RUNPATH", "DT_RPATH")
        return [folder for path in paths for folder in path.split(":")]

    def check_program(self) -> None:
        if not self.dynamic and self.libraries:
            raise InputError("a shared library; give the program that uses it")
        if any(
            self.load_offset + part.virtual + part.size > SEGMENTS_END for part in self.segments
        ):
            raise InputError("linked outside a Linux program's addresses; is it for `teesim exec`?")

    def check_firmware(self, ram: range) -> None:
        for part in self.segments:
            start = part.physical + self.firmware_offset
            if start not in ram or start + part.size > ram.stop:
                raise InputError(
                    f"it loads at {start:#x}, outside RAM ({ram.start:#x} to "
                    f"{ram.stop:#x}); link it there, or use `teesim run` for a Linux program"
                )

    def check_symbols(self) -> None:
        if not self.symbols:
            raise InputError("it has no symbols; give the file before it was stripped")

    def flat_image(self) -> bytes:
        start = min(part.virtual for part in self.segments)
        image = bytearray()
        for part in self.segments:
            if part.content:
                image += bytes(part.virtual - start - len(image)) + part.content
        return bytes(image)

    @functools.cached_property
    def _symbol_list(self) -> list[tuple[int, int, str]]:
        """Address, size and name. Empty if the file is stripped, or its symbols cannot be read."""
        try:
            # A reader of its own, since threads share this object and a reader has a position.
            table = ELFFile(io.BytesIO(self._content)).get_section_by_name(".symtab")
            if not isinstance(table, SymbolTableSection):
                return []
            # pyelftools takes a tenth of a millisecond for each symbol, and every run needs them.
            entries, names = table.data(), table.stringtable.data()
            return [
                (address, size, names[name : names.index(0, name)].decode(errors="replace"))
                for name, info, _, section, address, size in struct.iter_unpack("<IBBHQQ", entries)
                if section != _UNDEFINED and info & 15 != _FILE
            ]
        except _PARSE_ERRORS:
            return []

    @functools.cached_property
    def symbols(self) -> dict[str, Symbol]:
        return {name: Symbol(address, size) for address, size, name in self._symbol_list}

    def address_of(self, name: str) -> int:
        return self.symbols[name].address if name in self.symbols else 0

    @functools.cached_property
    def _by_address(self) -> tuple[list[tuple[int, int, str]], list[tuple[int, int, str]]]:
        """The symbols with a size, and those without."""
        named = [each for each in self._symbol_list if each[2][:1] not in "$."]
        named.sort(key=lambda each: (each[0], -len(each[2])))  # of aliases, the shortest wins
        return [each for each in named if each[1]], [each for each in named if not each[1]]

    def symbol_at(self, address: int) -> str | None:
        """The function, or in assembly the nearest label, that holds `address`."""
        if not any(0 <= address - part.virtual < part.size for part in self.segments):
            return None
        functions, labels = self._by_address
        for symbols in (functions, labels):
            if index := bisect.bisect_right(symbols, address, key=lambda each: each[0]):
                start, size, name = symbols[index - 1]
                if not size or address < start + size:
                    return name
        return None

    @functools.cached_property
    def digest(self) -> str:
        """Of what is loaded and its symbols, whatever else the file holds."""
        places = [(part.virtual, part.physical, part.size) for part in self.segments]
        layout = repr((self.entry, places, sorted(itertools.chain(*self._by_address)))).encode()
        return hashlib.sha256(
            b"".join([layout, *(part.content for part in self.segments)])
        ).hexdigest()

    def line_at(self, address: int) -> str | None:
        """FILE:LINE, from DWARF 4's line tables."""
        file = ELFFile(io.BytesIO(self._content))
        if not file.get_section_by_name(".debug_line"):
            return None
        dwarf = file.get_dwarf_info()
        for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
            rows = [entry.state for entry in program.get_entries() if entry.state]
            for row, following in itertools.pairwise(rows):
                if row.line and not row.end_sequence and row.address <= address < following.address:
                    return f"{os.fsdecode(program['file_entry'][row.file - 1].name)}:{row.line}"
        return None
