"""RISC-V ELF files: checking them, loading them, and naming their addresses.

Every run reads the headers and symbols of a dozen files, which pyelftools would take longer over
than a small program takes to simulate. It is loaded only for the other parts.
"""

import bisect
import functools
import hashlib
import io
import itertools
import os
import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from teesim.common.errors import InputError
from teesim.common.layouts import MAX_SEGMENTS, MONITOR_BASE, PIE_BASE, SEGMENTS_END

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_DAMAGED = "the ELF file is cut short or damaged; copy it again"
_RISCV = 243  # EM_RISCV
_EXECUTABLE, _RELOCATABLE = 2, 3  # ET_EXEC and ET_DYN
_LOAD, _DYNAMIC, _INTERPRETER = 1, 2, 3  # PT_LOAD, PT_DYNAMIC and PT_INTERP
_SYMBOL_TABLE = 2  # SHT_SYMTAB
_UNDEFINED, _FILE = 0, 4  # SHN_UNDEF and STT_FILE
_HEADER = struct.Struct("<16xH6xQQQ6xHHHH2x")
_SEGMENT = struct.Struct("<I4xQQQQQ8x")
_SECTION = struct.Struct("<4xI16xQQI20x")


class _Header(NamedTuple):
    type: int
    entry: int
    segments_at: int
    sections_at: int
    segment_size: int
    segments: int
    section_size: int
    sections: int


class _SegmentHeader(NamedTuple):
    type: int
    offset: int
    virtual: int
    physical: int
    stored: int  # bytes in the file
    size: int


@dataclass(frozen=True)
class Segment:
    virtual: int
    physical: int
    content: bytes
    size: int


class Symbol(NamedTuple):
    address: int
    size: int


def _reader(content: bytes) -> "ELFFile":
    """A new one each time, since threads share an Elf and a reader has a position."""
    from elftools.elf.elffile import ELFFile

    return ELFFile(io.BytesIO(content))


def _parse_errors() -> tuple[type[Exception], ...]:
    from elftools.common.exceptions import ELFError
    from elftools.construct import ConstructError

    return ELFError, ConstructError, ValueError, OverflowError, AssertionError, struct.error


def _why_foreign(content: bytes) -> str:
    """Of a file that is not for little-endian RV64."""
    try:
        file = _reader(content)
    except _parse_errors():
        return _DAMAGED
    if file.header.e_machine != "EM_RISCV":
        machine = file.get_machine_arch().replace("x64", "x86-64")
        return f"built for {machine}, not RISC-V; compile it for riscv64"
    kind = "RV32" if file.elfclass == 32 else "big-endian RISC-V"
    return f"built for {kind}; compile it for little-endian RV64"


def _header_of(content: bytes) -> _Header:
    if not content.startswith(b"\x7fELF"):
        raise InputError("not an ELF file; give a RISC-V executable")
    if content[4:6] != b"\2\1" or int.from_bytes(content[18:20], "little") != _RISCV:
        raise InputError(_why_foreign(content))
    if len(content) < _HEADER.size:
        raise InputError(_DAMAGED)
    header = _Header(*_HEADER.unpack_from(content))
    if header.type not in (_EXECUTABLE, _RELOCATABLE):
        raise InputError("not an executable; link it first")
    if header.segments > MAX_SEGMENTS or header.segment_size != _SEGMENT.size:
        raise InputError(f"its segment table is damaged, or has over {MAX_SEGMENTS} entries")
    return header


class Elf:
    """A whole, little-endian RV64 executable. Anything else is an InputError."""

    def __init__(self, content: bytes) -> None:
        header = _header_of(content)
        table_end = header.segments_at + header.segments * _SEGMENT.size
        if max(table_end, header.sections_at + header.sections * header.section_size) > len(
            content
        ):
            raise InputError(_DAMAGED)
        table = _SEGMENT.iter_unpack(content[header.segments_at : table_end])
        parts = list(map(_SegmentHeader._make, table))
        loaded = [each for each in parts if each.type == _LOAD and each.size]
        if any(each.offset + each.stored > len(content) for each in loaded):
            raise InputError("the ELF file is cut short; copy it again")
        if not loaded or any(each.stored > each.size for each in loaded):
            raise InputError("the ELF file has nothing valid to load; link it as an executable")

        def stored(part: _SegmentHeader) -> bytes:
            return content[part.offset : part.offset + part.stored]

        self._content, self._header = content, header
        self._has_dynamic_part = any(each.type == _DYNAMIC for each in parts)
        self.entry = header.entry
        self.relocatable = header.type == _RELOCATABLE
        interpreters = [
            os.fsdecode(stored(each).partition(b"\0")[0])
            for each in parts
            if each.type == _INTERPRETER
        ]
        self.dynamic = bool(interpreters)
        self.interpreter = interpreters[0] if interpreters else None
        self.segments = [
            Segment(each.virtual, each.physical, stored(each), each.size) for each in loaded
        ]
        ends = (each.offset + each.stored for each in parts if each.type in (_LOAD, _INTERPRETER))
        self.loaded_size = max(table_end, *ends)  # how much of the file's start a loader reads

    @property
    def load_offset(self) -> int:
        """What the runtime adds to a program's addresses."""
        return PIE_BASE if self.relocatable else 0

    @property
    def firmware_offset(self) -> int:
        """Position-independent firmware goes at the start of RAM."""
        return MONITOR_BASE if self.relocatable and self.segments[0].physical < MONITOR_BASE else 0

    def loaded_at(self, address: int) -> int:
        """Where in RAM a firmware or a kernel has what it was linked to have at `address`."""
        holders = (part for part in self.segments if 0 <= address - part.virtual < part.size)
        moved = next((part.physical - part.virtual for part in holders), 0)
        return self.firmware_offset + address + moved

    def _dynamic_strings(self, *tags: str) -> list[str]:
        if not self._has_dynamic_part:
            return []
        from elftools.elf.dynamic import DynamicSegment

        try:
            return [
                getattr(tag, tag.entry.d_tag.removeprefix("DT_").lower())
                for segment in _reader(self._content).iter_segments()
                if isinstance(segment, DynamicSegment)
                for tag in segment.iter_tags()
                if tag.entry.d_tag in tags
            ]
        except _parse_errors():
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
        content, header = self._content, self._header
        try:
            starts = (header.sections_at + n * header.section_size for n in range(header.sections))
            sections = [_SECTION.unpack_from(content, start) for start in starts]
            _, at, length, link = next(each for each in sections if each[0] == _SYMBOL_TABLE)
            _, names_at, names_length, _ = sections[link]
            entries, names = content[at : at + length], content[names_at : names_at + names_length]
            return [
                (address, size, names[name : names.index(0, name)].decode(errors="replace"))
                for name, info, _, section, address, size in struct.iter_unpack("<IBBHQQ", entries)
                if section != _UNDEFINED and info & 15 != _FILE
            ]
        except (StopIteration, IndexError, ValueError, struct.error):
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
        file = _reader(self._content)
        if not file.get_section_by_name(".debug_line"):
            return None
        dwarf = file.get_dwarf_info()
        for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
            rows = [entry.state for entry in program.get_entries() if entry.state]
            for row, following in itertools.pairwise(rows):
                if row.line and not row.end_sequence and row.address <= address < following.address:
                    return f"{os.fsdecode(program['file_entry'][row.file - 1].name)}:{row.line}"
        return None
