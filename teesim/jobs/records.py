"""The firmware's log: framed records, as firmware/common/abi.h describes them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from teesim.common import layouts
from teesim.common.layouts import Record, RecordKind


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
    cpu_seconds: list[float] = field(
        default_factory=list
    )  # of the host's processes, by its account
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
    return layouts.PROCESS_AUTHOR + number if number > 1 else 0


def read_counters(table: bytes) -> dict[str, int]:
    """A counter that each hart keeps for itself comes once for each."""
    totals: Counter[str] = Counter()
    for counter in layouts.Counter.read_all(table):
        totals[counter.name.rstrip(b"\0").decode(errors="replace")] += counter.value
    return dict(totals)


def read_log(stream: bytes) -> Log:
    """Reads from the first record until they stop, so a simulator's own banner does no harm."""
    magic = layouts.RECORD_MAGIC.to_bytes(4, "little")
    log, position = Log(), max(stream.find(magic), 0)
    open_files = _bytes_by_enclave()
    while stream.startswith(magic, position) and position + Record.SIZE <= len(stream):
        record = Record.read(stream, position)
        position += Record.SIZE + record.size
        enclave, body = record.enclave, stream[position - record.size : position]
        number = int.from_bytes(body[:8], "little")
        match record.kind:
            case RecordKind.RECORD_STDOUT:
                log.stdout[enclave] += body
            case RecordKind.RECORD_STDERR:
                log.stderr[enclave] += body
            case RecordKind.RECORD_FAILURE:
                log.failures.append((enclave, body.decode(errors="replace")))
            case RecordKind.RECORD_UNSUPPORTED:
                log.unsupported.append((enclave, body.decode(errors="replace")))
            case RecordKind.RECORD_UNKNOWN_CALL:
                log.unknown_calls.add(number)
            case RecordKind.RECORD_EXIT:
                log.exit_codes[enclave] = number
            case RecordKind.RECORD_COUNTERS:
                log.counters, log.complete = read_counters(body), True
            case RecordKind.RECORD_MODULE:
                log.modules[enclave].append(body.decode(errors="replace"))
            case RecordKind.RECORD_FILE:
                path = body.decode(errors="replace").replace("\0", "\ufffd")
                open_files[enclave] = log.files[enclave][path] = bytearray()
            case RecordKind.RECORD_FILE_DATA:
                open_files[enclave] += body
            case RecordKind.RECORD_REPORT:
                log.reports[number] = body[8:]
            case RecordKind.RECORD_CLIENT_EXIT:
                log.process_exit_codes[enclave] = number
            case RecordKind.RECORD_CPU_TIME:
                log.cpu_seconds.append(number / 1e6)
            case RecordKind.RECORD_LAUNCH if len(body) == layouts.Handover.SIZE:
                handover = layouts.Handover.read(body)
                log.sealed_root, log.monitor_key = bytes(handover.root), handover.key
            case RecordKind.RECORD_QUOTE:
                log.quote = body
    return log
