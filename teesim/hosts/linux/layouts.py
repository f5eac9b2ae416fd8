"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from dataclasses import dataclass

from teesim.common.structs import Struct

# fmt: off

# firmware/common/layout.h
HANDOVER_BASE = 0xbffff000

# firmware/common/linux.h
SUSPENDED = 0x646e6570737573

@dataclass
class LinuxHandover(Struct, codes="Q Q Q Q Q"):
    state: int
    resume_pc: int
    resume_argument: int
    blob: int
    blob_end: int

# firmware/common/virtualization/guest.h
GUEST_RAM = 0x100000000
GUEST_SHARED = 0xc0000000

# firmware/host/linux/guest/machine.h
GUEST_DMA_SIZE = 0x800000
GUEST_LOADER_SIZE = 0x10000
GUEST_INTERRUPT_SOURCES = 3

@dataclass
class SavedGuest(Struct, codes="Q Q Q"):
    pc: int
    argument: int
    parts: int

@dataclass
class Part(Struct, codes="Q Q Q"):
    address: int
    offset: int
    size: int
