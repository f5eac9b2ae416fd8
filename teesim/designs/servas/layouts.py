"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from dataclasses import dataclass

from teesim.common.structs import Struct

# fmt: off

# firmware/common/designs/servas/hosted.h

@dataclass
class ImageHeader(Struct, codes="16s 16s Q 32s"):
    nonce: bytes
    tag: bytes
    shared_size: int
    launch_digest: bytes

# firmware/runtime/designs/servas/hosted/views.c

@dataclass
class Entry(Struct, codes="Q Q Q"):
    physical: int
    link: int
    view: int
