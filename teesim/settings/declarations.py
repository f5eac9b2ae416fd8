"""Every setting, declared once. Validation, `teesim list` and the reference all come from here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from teesim.errors import unknown
from teesim.settings.kinds import (
    Chance,
    Choice,
    Count,
    File,
    Frequency,
    Isa,
    Kind,
    NameOrFile,
    Size,
    Switch,
    Time,
    Words,
    Workloads,
)
from teesim.sources import blaming, catalogue, firmware_constant

# Who reads a setting: the harness, the firmware or the simulator. A platform gives the hardware's.
Scope = Literal["input", "firmware", "simulator", "hardware"]

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


@dataclass(frozen=True)
class Setting:
    key: str
    kind: Kind
    default: Any
    help: str
    scope: Scope


def _declare(scope: Scope, *rows: tuple[str, Kind, Any, str]) -> dict[str, Setting]:
    return {row[0]: Setting(*row, scope) for row in rows}


def _hardware(*rows: tuple[str, Kind, str]) -> dict[str, Setting]:
    return _declare("hardware", *((key, kind, None, help) for key, kind, help in rows))


_LATENCY, _DELAY = Count(1, 200), Count(0, 100_000)
_TABLE = Count(1, 1 << 20, power_of_two=True)
_L1_SIZE, _WAYS = Size(KIB, 16 * MIB), Count(1, 32)

# fmt: off
SETTINGS = _declare(
    "input",
    ("workload", Workloads(), None, "The program that each enclave runs; a list is dealt round"),
    ("args", Words(), None, "The program's arguments, in place of those that `scale` gives"),
    ("env", Words("NAME=VALUE", "[^=]+="), [], "The program's whole environment"),
    ("stdin", File(), None, "The program's standard input"),
    ("scale", Choice("quick", "paper"), "quick", "The size of a built-in workload"),
    ("firmware", File(), None, "A machine-mode ELF file to run, in place of a workload"),
    ("tee", Choice(found=lambda: catalogue("configs/tees")), "coffer", "The isolation design"),
    ("platform", NameOrFile("platform", "configs/platforms"), "unmatched", "The hardware preset"),
    ("backend", Choice("spike"), "spike", "The simulator"),
) | _declare(
    "firmware",
    ("seed", Count(0, 2**53), 1, "The source of all randomness"),
    ("enclaves", Count(1, firmware_constant("MAX_ENCLAVES")), 1,
     "How many enclaves are created, all before any runs"),
    ("memory.pool", Size(4 * MIB, 32 * GIB), 4 * GIB, "Memory for enclaves"),
    ("memory.chunk", Size(4 * KIB, GIB, power_of_two=True), 2 * MIB, "The pool's unit"),
    ("memory.pinned", Size(2 * MIB, 256 * MIB, power_of_two=True), 2 * MIB,
     "Each enclave's room for its runtime and page tables; 2MiB maps 900MiB of 4KiB pages"),
    ("memory.region", Size(4 * MIB, 32 * GIB), 256 * MIB,
     "What a design with fixed, contiguous enclaves reserves for each"),
    ("memory.fragmentation", Chance(0, 1), 0.0,
     "The chance that an enclave's next chunk is not adjacent to any that it has"),
    ("runtime.pages", Choice("2MiB", "4KiB"), "2MiB",
     "2MiB maps large heaps and mappings at once; 4KiB maps everything on demand"),
    ("runtime.port", Choice("supervisor", "user"), "supervisor",
     "The runtime's privilege; in user mode the monitor keeps its page tables"),
    ("scheduler.tick", Time(10e-6, 1), 0.01, "The timer's period"),
    ("scheduler.slice", Count(1, 10**9), 100, "Ticks before an enclave yields to the host"),
    ("pmp.enforce", Switch(), True, "If false, one PMP entry allows everything"),
    ("lpmp.addressing", Choice("auto", "tor"), "auto",
     "auto uses one NAPOT entry where a region is aligned; tor always uses two entries"),
    ("lpmp.split", Switch(), True, "Keep entries for code apart from those for data"),
    ("lpmp.code_regions", Count(1, 64), 1, "How many regions the split keeps for code"),
    ("lpmp.flush", Choice("page", "all"), "page",
     "What is fenced after a miss; page is COFFER's TLB enhancement"),
    ("lpmp.policy", Choice(found=lambda: catalogue("firmware/monitor/policies", ".c")), "mru",
     "Which region to evict; mru is the paper's list order"),
    ("lpmp.reserved_entries", Count(0, 64), 1,
     "PMP entries left out of ordinary loading; COFFER's published monitor holds one back"),
) | _declare(
    "simulator",
    ("engine", Choice("fast", "reference"), "fast",
     "reference runs every instruction through Spike's own code, for the same result"),
    ("limit.instructions", Count(0, 10**18), 10**11,
     "End the run after this many instructions from power-on; 0 for no limit"),
    ("limit.seconds", Time(0, 10**6), 0.0, "End the run at this simulated time; 0 for no limit"),
    ("limit.stuck", Time(0, 10**6), 1.0,
     "End the run when it has only spun for this much simulated time; 0 for no limit"),
    ("trap.extra_cycles", Count(0, 10**7), 0, "Added to every trap, to ask what if they cost more"),
) | _hardware(
    ("isa", Isa(), "Spike's ISA string; zicntr is always added"),
    ("timer.frequency", Frequency(10**6, 10**9), "The rate of `mtime`"),
    ("device.cycles", _DELAY, "An access to a device register"),
    ("core.frequency", Frequency(10**6, 10**10), "The clock"),
    ("core.width", Count(1, 4), "Instructions issued in one cycle"),
    ("core.late_stages", Count(0, 8), "How late ALU work, branches and store data take operands"),
    ("core.load_cycles", _LATENCY, "From a load that hits to its use as an address"),
    ("core.multiply_cycles", _LATENCY, "Latency of a multiply"),
    ("core.divide_cycles", _LATENCY, "The shortest divide; each quotient bit adds a cycle"),
    ("core.atomic_cycles", _DELAY, "An AMO, LR or SC that hits"),
    ("core.csr_write_cycles", _DELAY, "A CSR write that flushes the pipeline"),
    ("core.fence_cycles", _DELAY, "`sfence.vma` and `fence.i`"),
    ("trap.cycles", _DELAY, "From a trap to its handler's first instruction"),
    ("trap.return_cycles", _DELAY, "`mret` and `sret`"),
    ("fpu.move_cycles", _LATENCY, "Moves, sign injection, minimum and maximum"),
    ("fpu.convert_cycles", _LATENCY, "Conversions and comparisons"),
    ("fpu.single_cycles", _LATENCY, "Add, multiply and fused forms, single precision"),
    ("fpu.double_cycles", _LATENCY, "The same, double precision"),
    ("fpu.divide_single_cycles", _LATENCY, "Divide and square root, single precision"),
    ("fpu.divide_double_cycles", _LATENCY, "The same, double precision"),
    ("branch.counters", _TABLE, "Two-bit counters of the direction predictor"),
    ("branch.history_bits", Count(0, 20), "Global history mixed into their index"),
    ("branch.targets", _TABLE, "Entries of the branch target buffer"),
    ("branch.return_stack", Count(1, 1024), "Depth of the return address stack"),
    ("branch.indirect_targets", _TABLE, "Entries of the indirect jump predictor"),
    ("branch.decode_cycles", _DELAY, "Lost when a taken branch misses the target buffer"),
    ("branch.mispredict_cycles", _DELAY, "Lost to a wrong prediction"),
    ("cache.line", Size(16, 256, power_of_two=True), "The line of every cache"),
    ("l1i.size", _L1_SIZE, "Instruction cache"),
    ("l1i.ways", _WAYS, "Its associativity"),
    ("l1d.size", _L1_SIZE, "Data cache"),
    ("l1d.ways", _WAYS, "Its associativity"),
    ("l2.size", Size(4 * KIB, GIB), "Second-level cache"),
    ("l2.ways", _WAYS, "Its associativity"),
    ("l2.cycles", _DELAY, "What an L2 hit adds to an L1 hit"),
    ("dram.latency", Time(0, 1e-4), "What an L2 miss adds to an L2 hit"),
    ("itlb.entries", Count(1, 4096), "First-level instruction TLB, fully associative"),
    ("dtlb.entries", Count(1, 4096), "First-level data TLB, fully associative"),
    ("tlb.superpages", Switch(), "A first-level entry holds a page of any size, not only 4KiB"),
    ("tlb.asids", Switch(), "Entries are tagged with the ASID; if false, `satp` has no ASID bits"),
    ("l2tlb.entries", Count(0, 65536), "Second-level TLB, shared by both sides; 0 for none"),
    ("l2tlb.ways", Count(1, 65536), "Its associativity"),
    ("l2tlb.cycles", _DELAY, "A look-up in it"),
    ("l2tlb.superpages", Switch(), "It holds superpages too"),
    ("l2tlb.verdicts", Switch(), "It keeps PMP verdicts too"),
    ("walker.cycles", _DELAY, "Each level of a page walk, when the entry hits in the data cache"),
    ("pmp.entries", Count(0, 64), "Hardware PMP entries"),
    ("pmp.grain", Size(4, 4 * KIB, power_of_two=True), "PMP's granularity"),
    ("pmp.cached_in_tlb", Switch(), "TLB entries keep PMP's grants and denials until they go"),
)
# fmt: on


def declared(key: str) -> Setting:
    if (setting := SETTINGS.get(key.strip().lower())) is None:
        raise unknown("setting", key, SETTINGS, "`teesim list settings` shows them all")
    return setting


def parse_values(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Checks each key and value on its own, and gives their canonical forms."""
    parsed = {}
    for key, value in given.items():
        setting = declared(key)
        with blaming(setting.key):
            parsed[setting.key] = setting.kind.parse(value, folder)
    return parsed


def show(key: str, value: Any) -> str:
    return SETTINGS[key].kind.show(value)
