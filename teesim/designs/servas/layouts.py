"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from dataclasses import dataclass

from teesim.common.structs import Struct

# fmt: off

# firmware/include/teesim/servas.h

@dataclass
class ImageHeader(Struct, codes="16s 16s Q Q Q Q Q 32s"):
    nonce: bytes
    tag: bytes
    shared_size: int
    loaded_size: int
    base: int
    range_size: int
    sealed_input: int
    launch_digest: bytes

# firmware/common/designs/servas/hosted.h
RANGE_END = 0x3f01000000
SEALED_SIZE = 512

# firmware/runtime/designs/servas/hosted/views.c

@dataclass
class Entry(Struct, codes="Q Q Q"):
    physical: int
    link: int
    view: int
