"""The C `struct settings`, and its bytes for a run. See firmware/common/settings.h."""

import ctypes
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from teesim.build.declared.fields import Field, by_group, firmware_fields

# The struct's size is a multiple of this, so that a new setting seldom moves firmware's other data.
_SIZE_STEP = 1024
_TYPES: dict[str, tuple[str, Any]] = {
    "number": ("u64", ctypes.c_uint64),
    "switch": ("bool", ctypes.c_bool),
    "choice": ("enum {}", ctypes.c_uint8),
    "text": ("struct setting_text", ctypes.c_uint32 * 2),
}


def _identifier(words: str) -> str:
    return re.sub(r"\W", "_", words)


def _structure(members: Iterable[tuple[str, Any]]) -> type[ctypes.Structure]:
    return type("settings", (ctypes.Structure,), {"_fields_": list(members)})


@functools.cache
def _layout() -> type[ctypes.Structure]:
    groups = {
        group: [(each.name, _TYPES[each.form][1]) for each in fields]
        for group, fields in by_group(firmware_fields()).items()
    }
    loose = groups.pop("")
    return _structure([*loose, *((group, _structure(each)) for group, each in groups.items())])


def _size() -> int:
    return (used := ctypes.sizeof(_layout())) + -used % _SIZE_STEP


def _enum(field: Field) -> str:
    names = (_identifier(f"{field.key}.{word}").upper() for word in ("ignored", *field.choices))
    return f"enum {_identifier(field.key)}_choice : u8 {{ {', '.join(names)} }};"


def _members(groups: dict[str, list[Field]]) -> Iterator[str]:
    for group, fields in groups.items():
        yield from ["struct {"] if group else []
        for each in fields:
            kind = _TYPES[each.form][0].format(f"{_identifier(each.key)}_choice")
            yield f"    {kind} {each.name}; // {each.help}"
        yield from [f"}} {group};"] if group else []


@functools.cache
def header() -> str:
    fields = firmware_fields()
    lines = [
        "// Written by teesim/build/declared/firmware.py. Include common/settings.h.",
        "#pragma once",
        *(_enum(each) for each in fields if each.form == "choice"),
        "struct settings { union { struct {",
        *_members(by_group(fields)),
        f"}}; u8 room[{_size()}]; }}; }};",
    ]
    return "\n".join(lines) + "\n"


def packed(values: Mapping[str, int | str]) -> bytes:
    """The struct, and then its texts. A field that has no value is zero."""
    struct, texts = _layout()(), b""
    for field in firmware_fields():
        value: Any = values.get(field.key)
        if value is None:
            continue
        if field.form == "text":
            start, texts = len(texts), texts + value.encode()
            value = (_size() + start, len(texts) - start)
        else:
            value = 1 + field.choices.index(value) if field.form == "choice" else int(value)
        setattr(getattr(struct, field.group) if field.group else struct, field.name, value)
    return bytes(struct).ljust(_size(), b"\0") + texts
