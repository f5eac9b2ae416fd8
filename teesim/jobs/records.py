"""The firmware's log: framed records, as firmware/common/abi.h describes them."""

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from teesim.common.sources import firmware_constant

_HEADER = struct.Struct("<IHHI")
_COUNTER = struct.Struct("<Q40s")
_KEY_SIZE = 64


def _bytes_by_enclave() -> defaultdict[int, bytearray]:
    return defaultdict(bytearray)


@dataclass
class Log:
    """Enclaves are numbered from 1. 0 is the host with its first process; see process_author()."""

    stdout: defaultdict[int, bytearray] = field(default_factory=_bytes_by_enclave)
    stderr: defaultdict[int, bytearray] = field(default_factory=_bytes_by_enclave)
    failures: list[tuple[int, str]] = field(default_factory=list)
    unsupported: list[tuple[int, str]] = field(default_factory=list)
    exit_codes: dict[int, int] = field(default_factory=dict)
    unknown_calls: set[int] = field(default_factory=set)
    counters: dict[str, int] = field(default_factory=dict)
    modules: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    files: defaultdict[int, dict[str, bytearray]] = field(default_factory=lambda: defaultdict(dict))
    reports: dict[int, bytes] = field(default_factory=dict)
    process_exit_codes: dict[int, int] = field(default_factory=dict)  # by author
    complete: bool = False  # the host has asked for the counters, which it does last
    cpu_seconds: list[float] = field(default_factory=list)  # of Linux's processes, by its account
    # From a late launch.
    sealed_root: bytes = b""
    monitor_key: bytes = b""
    quote: bytes = b""

    @property
    def client_exit_codes(self) -> list[int]:
        return [code for _, code in sorted(self.process_exit_codes.items())]

    @property
    def lost_output(self) -> bool:
        return self.counters.get("output.lost_bytes", 0) > 0


def process_author(number: int) -> int:
    """Of the host's process that stands for this enclave, or is its client."""
    return firmware_constant("PROCESS_AUTHOR") + number if number > 1 else 0


def read_counters(table: bytes) -> dict[str, int]:
    """A counter that each hart keeps for itself comes once for each."""
    totals: Counter[str] = Counter()
    for value, name in _COUNTER.iter_unpack(table[: len(table) - len(table) % _COUNTER.size]):
        totals[name.rstrip(b"\0").decode(errors="replace")] += value
    return dict(totals)


def read_log(stream: bytes) -> Log:
    """Reads from the first record until they stop, so a simulator's own banner does no harm."""
    names = (
        "STDOUT",
        "STDERR",
        "FAILURE",
        "UNKNOWN_CALL",
        "UNSUPPORTED",
        "EXIT",
        "COUNTERS",
        "MODULE",
        "FILE",
        "FILE_DATA",
        "REPORT",
        "CLIENT_EXIT",
        "LAUNCH",
        "QUOTE",
        "CPU_TIME",
    )
    kinds = {firmware_constant(f"RECORD_{name}"): name for name in names}
    magic = firmware_constant("RECORD_MAGIC").to_bytes(4, "little")
    log, position = Log(), max(stream.find(magic), 0)
    open_files = _bytes_by_enclave()
    while stream.startswith(magic, position) and position + _HEADER.size <= len(stream):
        _, kind, enclave, size = _HEADER.unpack_from(stream, position)
        position += _HEADER.size + size
        body = stream[position - size : position]
        number = int.from_bytes(body[:8], "little")
        match kinds.get(kind):
            case "STDOUT":
                log.stdout[enclave] += body
            case "STDERR":
                log.stderr[enclave] += body
            case "FAILURE":
                log.failures.append((enclave, body.decode(errors="replace")))
            case "UNSUPPORTED":
                log.unsupported.append((enclave, body.decode(errors="replace")))
            case "UNKNOWN_CALL":
                log.unknown_calls.add(number)
            case "EXIT":
                log.exit_codes[enclave] = number
            case "COUNTERS":
                log.counters, log.complete = read_counters(body), True
            case "MODULE":
                log.modules[enclave].append(body.decode(errors="replace"))
            case "FILE":
                path = body.decode(errors="replace").replace("\0", "\ufffd")
                open_files[enclave] = log.files[enclave][path] = bytearray()
            case "FILE_DATA":
                open_files[enclave] += body
            case "REPORT":
                log.reports[number] = body[8:]
            case "CLIENT_EXIT":
                log.process_exit_codes[enclave] = number
            case "CPU_TIME":
                log.cpu_seconds.append(number / 1e6)
            case "LAUNCH":
                log.sealed_root, log.monitor_key = body[:-_KEY_SIZE], body[-_KEY_SIZE:]
            case "QUOTE":
                log.quote = body
    return log
