"""Flattened device trees."""

import struct
from typing import Any

import fdt

WIDE = {"#address-cells": 2, "#size-cells": 2}
CONTROLLER = {"#interrupt-cells": 1, "interrupt-controller": ()}


def node(name: str, properties: dict[str, Any], *children: fdt.Node) -> fdt.Node:
    """An int is one cell, a list is of two-cell numbers, and a tuple is of single cells."""
    made = fdt.Node(name, *children)
    for key, value in properties.items():
        if isinstance(value, str):
            data = value.encode() + b"\0"
        elif isinstance(value, list):
            data = struct.pack(f">{len(value)}Q", *value)
        else:
            cells = value if isinstance(value, tuple) else (value,)
            data = struct.pack(f">{len(cells)}I", *cells)
        made.append(fdt.PropBytes(key, data=data))
    return made


def flattened(root: fdt.Node) -> bytes:
    tree = fdt.FDT()
    tree.root = root
    return bytes(tree.to_dtb(version=17))
