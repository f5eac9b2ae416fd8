"""The C `struct settings`, and its bytes for a run. See firmware/common/settings.h."""

import ctypes
import functools
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from teesim.build.declared.fields import Field, by_group, firmware_fields
from teesim.common.errors import HostError
from teesim.settings.declarations import OWN_SETTINGS

# The designs' groups lie in slots, each chosen by its name. So adding or deleting a design moves
# nothing that another reads, and changes none of its cycles.
_SHARED_BYTES, _SLOT_BYTES, _SLOTS = 512, 64, 24
SIZE = _SHARED_BYTES + _SLOTS * _SLOT_BYTES
_TYPES: dict[str, tuple[str, Any]] = {
    "number": ("u64", ctypes.c_uint64),
    "switch": ("bool", ctypes.c_bool),
    "choice": ("enum {}", ctypes.c_uint8),
    "text": ("struct setting_text", ctypes.c_uint32 * 2),
}


def _identifier(words: str) -> str:
    return re.sub(r"\W", "_", words)


@dataclass(frozen=True)
class _Group:
    name: str
    fields: list[Field]
    layout: type[ctypes.Structure]
    offset: int


@functools.cache
def _groups() -> list[_Group]:
    of_designs = {key for own in OWN_SETTINGS["tee"].values() for key in own}
    groups, used = [], bytearray(SIZE)
    for name, fields in by_group(firmware_fields()).items():
        members = [(each.name, _TYPES[each.form][1]) for each in fields]
        layout = type(name, (ctypes.Structure,), {"_fields_": members})
        places: Iterable[int] = range(0, _SHARED_BYTES, 8)
        if all(each.key in of_designs for each in fields):
            slots = ((zlib.crc32(name.encode()) + step) % _SLOTS for step in range(_SLOTS))
            places = (_SHARED_BYTES + slot * _SLOT_BYTES for slot in slots)
        size = ctypes.sizeof(layout)
        offset = next((at for at in places if used.startswith(bytes(size), at)), None)
        if offset is None:
            raise HostError(f"firmware has no room for the settings {name}.*; enlarge {__name__}")
        used[offset : offset + size] = b"\1" * size
        groups.append(_Group(name, fields, layout, offset))
    return groups


def _enum(field: Field) -> str:
    names = (_identifier(f"{field.key}.{word}").upper() for word in ("ignored", *field.choices))
    return f"enum {_identifier(field.key)}_choice : u8 {{ {', '.join(names)} }};"


def _members(group: _Group) -> Iterator[str]:
    yield f"struct {{ u8 before_{group.name}[{group.offset}]; struct {{"
    for each in group.fields:
        kind = _TYPES[each.form][0].format(f"{_identifier(each.key)}_choice")
        yield f"    {kind} {each.name}; // {each.help}"
    yield f"}} {group.name}; }};"


@functools.cache
def header() -> str:
    lines = [
        "// Written by teesim/build/declared/firmware.py. Include common/settings.h.",
        "#pragma once",
        *(_enum(each) for each in firmware_fields() if each.form == "choice"),
        "struct settings { union {",
        *(line for group in _groups() for line in _members(group)),
        f"u8 room[{SIZE}]; }}; }};",
    ]
    return "\n".join(lines) + "\n"


def packed(values: Mapping[str, int | str]) -> bytes:
    """The struct, and then its texts. A field that has no value is zero."""
    image, texts = bytearray(SIZE), b""
    for group in _groups():
        struct = group.layout.from_buffer(image, group.offset)
        for field in (each for each in group.fields if each.key in values):
            value: Any = values[field.key]
            if field.form == "text":
                start, texts = len(texts), texts + value.encode()
                value = (SIZE + start, len(texts) - start)
            else:
                value = 1 + field.choices.index(value) if field.form == "choice" else int(value)
            setattr(struct, field.name, value)
    return bytes(image) + texts
