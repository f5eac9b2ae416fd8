"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from enum import IntEnum

# fmt: off

# firmware/common/designs/hyperenclave/calls.h
PAGE_REGULAR = 512
PROT_READ = 1
PROT_WRITE = 2
PROT_EXEC = 4

class EnclaveMode(IntEnum):
    MODE_GU = 0
    MODE_HU = 1
    MODE_P = 2
    MODES = 3

PEER_BY_SOCKETS = 2
NO_HOST_FOLDER = b"no folder is the host's"
HOST_FOLDER_SIZE = 128
