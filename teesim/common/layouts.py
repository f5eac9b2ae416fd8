"""Written by `make layouts`. Edit the C files, or the list in layouts.toml."""

from dataclasses import dataclass
from enum import IntEnum

from teesim.common.structs import Struct

# fmt: off

# firmware/common/layout.h
CLINT_BASE = 0x2000000
PLIC_BASE = 0xc000000
UART_BASE = 0x10000000
MONITOR_BASE = 0x80000000
HOST_BASE = 0x82000000
LOG_BASE = 0x83000000
LOG_SIZE = 0x1200000
LOG_OUTPUT_SIZE = 0x1000000
BLOB_BASE = 0x88000000
POOL_BASE = 0x100000000
MAX_HARTS = 16
MAX_ENCLAVES = 4096
MAX_CLIENTS = 64
MAX_CHUNKS = 0x40000
RUNTIME_BASE = 0xffffffc000000000
RUNTIME_SIZE = 0x6a000
SLOT_ALLOCATOR = 0x24000
SLOT_FUTEX = 0x27000
SLOT_UART = 0x2a000
SLOT_VFS = 0x2b000
SLOT_NETWORK = 0x43000
SLOT_PROCESS = 0x4d000
SLOT_COMM = 0x56000
SLOT_EXTRAS = 0x63000
PIE_BASE = 0x10000000
SEGMENTS_END = 0x3e00000000
MAX_SEGMENTS = 64
NARROW_POOL_BASE = 0xc0000000
FINISHER_BASE = 0x100000
HIGH_FINISHER_BASE = 0x10100000

# firmware/include/teesim/virtio.h
IOPMP_BASE = 0x10200000
VIRTIO_DISK_BASE = 0x10001000
VIRTIO_DISK_INTERRUPT = 2
VIRTIO_NET_BASE = 0x10002000
VIRTIO_NET_INTERRUPT = 3

# firmware/common/abi.h
RECORD_MAGIC = 0x4545541e
PROCESS_AUTHOR = 0x8000

class RecordKind(IntEnum):
    RECORD_STDOUT = 1
    RECORD_STDERR = 2
    RECORD_FAILURE = 3
    RECORD_UNKNOWN_CALL = 4
    RECORD_UNSUPPORTED = 5
    RECORD_EXIT = 6
    RECORD_COUNTERS = 7
    RECORD_MODULE = 8
    RECORD_FILE = 9
    RECORD_FILE_DATA = 10
    RECORD_REPORT = 11
    RECORD_CLIENT_EXIT = 12
    RECORD_LAUNCH = 13
    RECORD_QUOTE = 14
    RECORD_CPU_TIME = 15

@dataclass
class Record(Struct, codes="I H H I"):
    magic: int
    kind: int
    enclave: int
    size: int

@dataclass
class Counter(Struct, codes="Q 40s"):
    value: int
    name: bytes

@dataclass
class Report(Struct, codes="32s 32s 64s"):
    measurement: bytes
    nonce: bytes
    signature: bytes

# firmware/common/virtualization/late_launch.h
DIGEST_SIZE = 32
KEY_SIZE = 64
SIGNATURE_SIZE = 64

@dataclass
class TpmSealed(Struct, codes="32s 16s 12s"):
    secret: bytes
    tag: bytes
    nonce: bytes

@dataclass
class TpmQuote(Struct, codes="96s 32s 64s"):
    pcrs: bytes
    nonce: bytes
    signature: bytes

class Pcr(IntEnum):
    PCR_HOST = 0
    PCR_MONITOR = 1
    PCR_KEY = 2
    PCRS = 3

@dataclass
class Handover(Struct, codes="60s 64s"):
    root: TpmSealed
    key: bytes

# firmware/monitor/core/attestation/fuse.h
DEVICE_FUSE = b"teesim's device key"
TPM_FUSE = b"teesim's TPM key"

@dataclass
class Fuse(Struct, codes="32s 32s"):
    label: bytes
    secret: bytes

# firmware/runtime/loading/launch.h
SYSTEM_CALLS = 472
NO_SEED = 0xffffffffffffffff

class Module(IntEnum):
    MODULE_ALLOCATOR = 0
    MODULE_FUTEX = 1
    MODULE_UART = 2
    MODULE_VFS = 3
    MODULE_NETWORK = 4
    MODULE_PROCESS = 5
    MODULE_COMM = 6
    MODULE_EXTRAS = 7
    MODULES = 8

@dataclass
class Extent(Struct, codes="Q Q"):
    offset: int
    size: int

@dataclass
class Measured(Struct, codes="16s 32s"):
    extent: Extent
    digest: bytes

@dataclass
class PackedEntry(Struct, codes="48s I I"):
    content: Measured
    mode: int
    name_size: int

@dataclass
class Launch(Struct, codes="Q Q Q Q Q 16s 16s 16s 32s 32s 48s 48s 48s Q Q Q Q Q Q 256s Q"
    " 64s 128s 472s"):
    megapages: int
    seed: int
    timer_frequency: int
    argument_count: int
    environment_count: int
    strings: Extent
    program: Extent
    standard_input: Extent
    strings_digest: bytes
    program_digest: bytes
    root: Measured
    path: Measured
    outputs: Measured
    verify: int
    harts: int
    memory_limit: int
    has_peer: int
    marks_code: int
    makes_ocalls: int
    isa: bytes
    allowed_modules: int
    module_key: bytes
    modules: list[Extent]
    routes: bytes

# firmware/runtime/loading/modules.c

@dataclass
class ModuleHeader(Struct, codes="Q Q Q Q Q Q"):
    slot: int
    start: int
    relocations: int
    relocations_end: int
    calls: int
    calls_end: int

@dataclass
class ServiceEntry(Struct, codes="Q Q"):
    number: int
    serve: int
