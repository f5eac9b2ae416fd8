"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from dataclasses import dataclass

from teesim.common.structs import Struct

# fmt: off

# firmware/common/layout.h
HANDOVER_BASE = 0xbffff000
LINUX_BASE = 0xc0000000
LINUX_TREE_BASE = 0xc8000000
INITRAMFS_BASE = 0xc8200000

# firmware/host/linux/guest/loader.c
MOST_PARTS = 8

@dataclass
class Part(Struct, codes="Q Q Q"):
    address: int
    offset: int
    size: int
