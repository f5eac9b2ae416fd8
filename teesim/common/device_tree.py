"""Flattened device trees, as chapter 5 of the Devicetree Specification lays them out."""

import itertools
import struct
from typing import Any

import fdt

from teesim.common.errors import InputError

WIDE = {"#address-cells": 2, "#size-cells": 2}
CONTROLLER = {"#interrupt-cells": 1, "interrupt-controller": ()}
MAGIC = b"\xd0\x0d\xfe\xed"
VERSION, OLDEST_VERSION = 17, 16
MOST_DEPTH = 64  # as in Linux

_HEADER = struct.Struct(">4x8I4x")
_BEGIN_NODE, _END_NODE, _PROPERTY, _NOP, _END = 1, 2, 3, 4, 9


def set_properties(target: fdt.Node, properties: dict[str, Any]) -> None:
    """An int is one cell, a list is of two-cell numbers, and a tuple is of single cells."""
    for key, value in properties.items():
        if isinstance(value, str):
            data = value.encode() + b"\0"
        elif isinstance(value, list):
            data = struct.pack(f">{len(value)}Q", *value)
        else:
            cells = value if isinstance(value, tuple) else (value,)
            data = struct.pack(f">{len(cells)}I", *cells)
        target.remove_property(key)
        target.append(fdt.PropBytes(key, data=data))


def node(name: str, properties: dict[str, Any], *children: fdt.Node) -> fdt.Node:
    made = fdt.Node(name, *children)
    set_properties(made, properties)
    return made


def flattened(root: fdt.Node) -> bytes:
    tree = fdt.FDT()
    tree.root = root
    return bytes(tree.to_dtb(version=VERSION))


def _name_at(block: bytes, start: int) -> str:
    name = block[start : block.index(0, start)].decode("ascii")
    if not name.isprintable():
        raise ValueError(name)
    return name


def _root_of(structure: bytes, strings: bytes) -> fdt.Node:
    """The library's own reader accepts a damaged tree, and does not keep every value's bytes."""
    top = fdt.Node("top")
    path, at = [top], 0
    while (token := struct.unpack_from(">I", structure, at)[0]) != _END:
        at += 4
        if token == _BEGIN_NODE and len(path) <= MOST_DEPTH:
            name = _name_at(structure, at)
            if path[-1].exist_subnode(name or "/"):
                raise ValueError(name)
            path[-1].append(child := fdt.Node(name or "/"))
            path.append(child)
            at += len(name) + 1
        elif token == _PROPERTY and path[1:]:
            size, name_at = struct.unpack_from(">II", structure, at)
            if path[-1].exist_property(name := _name_at(strings, name_at)):
                raise ValueError(name)
            path[-1].append(fdt.PropBytes(name, data=structure[at + 8 : at + 8 + size]))
            at += 8 + size
        elif token == _END_NODE and path[1:]:
            path.pop()
        elif token != _NOP:
            raise ValueError(token)
        at += -at % 4
    if path[1:] or [each.name for each in top.nodes] != ["/"]:
        raise ValueError(path)
    return top.nodes[0].copy()


def unflattened(content: bytes) -> fdt.FDT:
    """Of a user's file. Anything but a whole tree is an InputError."""
    if not content.startswith(MAGIC):
        source = b"/dts-v1/" in content.replace(b"\0", b"")  # in UTF-16 too
        what = "a device tree's source" if source else "not a flattened device tree"
        raise InputError(f"{what}; give what `dtc -O dtb` or --dump-dtb writes")
    try:
        size, structure, strings, reserved, version, oldest, boot_hart, strings_size = (
            _HEADER.unpack_from(content)
        )
        if version < OLDEST_VERSION or oldest > VERSION:
            raise InputError(f"a device tree of version {version}; compile it with `dtc -V 17`")
        if not strings + strings_size <= size <= len(content):
            raise ValueError(size)
        tree, whole = fdt.FDT(), content[:size]
        tree.root = _root_of(whole[structure:], whole[strings : strings + strings_size])
        tree.header.boot_cpuid_phys = boot_hart
        entries = (struct.unpack_from(">QQ", whole, at) for at in itertools.count(reserved, 16))
        tree.entries = [
            {"address": address, "size": length}
            for address, length in itertools.takewhile(any, entries)
        ]
    except InputError:
        raise
    except (struct.error, ValueError):
        raise InputError("the device tree is cut short or damaged; copy it again") from None
    return tree
