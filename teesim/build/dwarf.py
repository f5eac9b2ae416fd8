"""A C file's constants, enums and structs, as the firmware's compiler sees them, in Python."""

import re
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from teesim.build import cross, zig
from teesim.build.declared.headers import firmware_flags
from teesim.common.errors import HostError
from teesim.common.sources import ROOT

# pyelftools applies no relocation for RISC-V. With these, the types need none.
_DEBUG = ["-g", "-gdwarf-4", "-mllvm", "-dwarf-inlined-strings=Enable"]
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type")
_SIGNED = 5  # DW_ATE_signed
_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}

Entry = Any  # of DWARF's tree


def _value(entry: Entry, attribute: str) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found and found.value


def _name(entry: Entry) -> str:
    return str((_value(entry, "name") or b"").decode())


def _type(entry: Entry) -> Entry:
    entry = entry.get_DIE_from_attribute("DW_AT_type")
    return _type(entry) if entry.tag in _ALIASES else entry


def _size(kind: Entry) -> int:
    """0 for an array of no given length."""
    if kind.tag != "DW_TAG_array_type":
        return int(_value(kind, "byte_size") or kind.cu["address_size"])  # a pointer has none
    size = _size(_type(kind))
    for dimension in kind.iter_children():
        size *= _value(dimension, "count") or 0
    return size


def _class_name(kind: Entry) -> str:
    return _name(kind).title().replace("_", "")


def _field(member: Entry) -> tuple[str, str]:
    """Its annotation, and its code for the struct module."""
    kind = _type(member)
    item = _type(kind) if kind.tag == "DW_TAG_array_type" else kind
    is_number = item.tag in ("DW_TAG_base_type", "DW_TAG_enumeration_type")
    if item.tag == "DW_TAG_structure_type" and _name(item):
        annotation = _class_name(item) if item is kind else f"list[{_class_name(item)}]"
        return annotation, f"{_size(kind)}s"
    if is_number and item is not kind and _size(item) == 1:
        return "bytes", f"{_size(kind)}s"
    if kind.tag == "DW_TAG_pointer_type":
        return "int", "Q"
    if is_number and item is kind and not _value(member, "bit_size"):
        code = _CODES[_size(kind)]
        return "int", code.lower() if _value(kind, "encoding") == _SIGNED else code
    raise HostError(
        f"{_name(member)}: share only numbers, bytes, and named structs or their arrays"
    )


def _struct(kind: Entry) -> str:
    codes, lines, end = [], [], 0
    for member in kind.iter_children():
        if size := _size(_type(member)):
            offset, (annotation, code) = _value(member, "data_member_location"), _field(member)
            codes += [f"{offset - end}x", code]
            lines.append(f"    {_name(member)}: {annotation}\n")
            end = offset + size
    text = " ".join(code for code in [*codes, f"{_size(kind) - end}x"] if code != "0x")
    quoted = "\n    ".join(f'"{line}"' for line in textwrap.wrap(text, 60, drop_whitespace=False))
    return f"\n@dataclass\nclass {_class_name(kind)}(Struct, codes={quoted}):\n{''.join(lines)}\n"


def _enum(kind: Entry) -> str:
    lines = (
        f"    {_name(each)} = {_value(each, 'const_value')}\n" for each in kind.iter_children()
    )
    return f"\nclass {_class_name(kind)}(IntEnum):\n{''.join(lines)}\n"


def _constant(name: str, kind: Entry, content: bytes) -> str:
    if kind.tag == "DW_TAG_array_type":
        return f"{name} = {content[:-1]!r}\n"
    number = int.from_bytes(content, "little", signed=_value(kind, "encoding") == _SIGNED)
    return f"{name} = {number if number <= 4096 else hex(number)}\n"


def definitions(file: str, names: Sequence[str]) -> Iterator[str]:
    """Each of `names` is `struct NAME`, `enum NAME`, or a constant number or string."""
    variables = (
        f"{name} shared_{index};"
        if " " in name
        else f"const typeof({name}) shared_{index} = {name};"
        for index, name in enumerate(names)
    )
    with tempfile.TemporaryDirectory(prefix="teesim-") as scratch:
        source, output = Path(scratch) / "layouts.c", Path(scratch) / "layouts.o"
        source.write_text("\n".join([f'#include "{ROOT / file}"', *variables, ""]))
        flags = [each for each in cross.FIRMWARE if not re.match("-Wl,|-nostdlib|-g0", each)]
        zig.run_zig(["cc", *flags, *firmware_flags(), *_DEBUG, "-w", "-c", source, "-o", output])
        with output.open("rb") as stream:
            elf: Any = ELFFile(stream)
            unit = next(elf.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs())
            entries = {_name(each): each for each in unit.get_top_DIE().iter_children()}
            symbols = elf.get_section_by_name(".symtab")
            for index, name in enumerate(names):
                kind = _type(entries[f"shared_{index}"])
                if " " in name:
                    yield _enum(kind) if name.startswith("enum ") else _struct(kind)
                else:
                    (symbol,) = symbols.get_symbol_by_name(f"shared_{index}")
                    section = elf.get_section(symbol["st_shndx"]).data()
                    yield _constant(name, kind, section[symbol["st_value"] :][: symbol["st_size"]])
