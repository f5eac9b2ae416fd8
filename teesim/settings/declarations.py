"""Every setting, declared once: here, or in the file of the design, host or back end that has it.
Validation, `teesim list` and the reference all come from these."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teesim.common.defaults import DEFAULT_BACKEND, DEFAULT_TEE
from teesim.common.errors import blaming, unknown
from teesim.common.layouts import MAX_ENCLAVES, MAX_HARTS, Module
from teesim.common.tables import flatten
from teesim.settings.encryption import ENCRYPTION
from teesim.settings.hardware import GIB, HARDWARE, KIB, MIB
from teesim.settings.kinds import (
    Choice,
    File,
    Files,
    Firmware,
    Kind,
    Line,
    NameOrFile,
    Names,
    Plain,
    Pluggable,
    Stream,
    Switch,
    Words,
    Workloads,
)
from teesim.settings.placements import Folder, Placements
from teesim.settings.quantities import Amount, Chance, Count, Size, Time
from teesim.settings.setting import Scope, Setting, declared_in


def _declare(scope: Scope, *rows: tuple[str, Kind, Any, str]) -> dict[str, Setting]:
    return {row[0]: Setting(*row, scope) for row in rows}


PARAMETER, PLUGIN = "param.", "plugin."
MOST_POOL = 32 * GIB
NO_DESIGN = "none"

# The settings that choose a component, and the folder that has a file for each choice.
COMPONENTS = {"tee": "configs/tees", "host": "configs/hosts", "backend": "configs/backends"}
# What those files declare: by the choosing setting, and then by the choice.
OWN_SETTINGS = {key: declared_in(folder) for key, folder in COMPONENTS.items()}


class _Settings(dict[str, Setting]):
    """Also has every key that a user's workload or plug-in may declare, though it lists none."""

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or bool(
            re.fullmatch(r"(param|plugin)\.[a-z][a-z0-9_]*", str(key))
        )

    def __missing__(self, key: str) -> Setting:
        if key not in self:
            raise KeyError(key)
        if key.startswith(PLUGIN):
            return Setting(key, Amount(0, 2**64 - 1), None, "A setting of a plug-in", "firmware")
        return Setting(key, Plain(), None, "A parameter of a user's workload", "input")


MODULES = tuple(each.name.removeprefix("MODULE_").lower() for each in Module)[: Module.MODULES]

_BOUND = Line(
    "mark, symbol:NAME, pc:0xADDRESS or text:TEXT", r"mark|(symbol|text):.+|pc:0x[0-9a-fA-F]{1,16}"
)

# fmt: off
SETTINGS = _Settings(_declare(
    "input",
    ("workload", Workloads(), None, "The program that each enclave runs; a list is dealt round"),
    ("args", Words(), None, "The program's arguments, in place of those that `scale` gives"),
    ("env", Words("NAME=VALUE", "[^=]+="), [], "The program's whole environment"),
    ("stdin", Stream(), None, "The program's standard input, or what is typed at a console"),
    ("files", Placements(), [], "Files or folders to add to the enclave; FILE goes to /NAME"),
    ("root", Folder(), None, "A folder that becomes the enclave's /"),
    ("outputs", Words("absolute paths", "/"), [], "Files or folders to give back at the end"),
    ("modules", Names(*MODULES), list(MODULES), "The EModules that an enclave may load"),
    ("client", Choice("enclave", "host"), "enclave", "Where a server workload's client runs"),
    ("scale", Choice("quick", "paper"), "quick", "The size of a built-in workload"),
    ("param.buffer", Size(4 * KIB, 32 * GIB), None, "Workloads: the bytes that are worked on"),
    ("param.operations", Count(1, 10**9), None, "Workloads: the operations or requests to time"),
    ("param.records", Count(1, 10**8), None, "Workloads: the records in the database"),
    ("param.value_size", Size(1, 16 * MIB), None, "Workloads: the size of each value"),
    ("param.page_size", Size(1, 256 * MIB), None, "Workloads: the size of the page served"),
    ("param.connections", Count(1, 400), None, "Workloads: the client's connections at once"),
    ("param.rate", Count(0, 10**9), None, "Workloads: requests a second; 0 for all it can take"),
    ("firmware", Firmware(), None, "A machine-mode ELF file to run, in place of a workload"),
    ("kernel", File(), None, "Loaded for the firmware: a flat image at 0x80200000, or an ELF file"),
    ("initrd", File(), None, "Loaded for the firmware, and named in the device tree"),
    ("dtb", File(), None, "A flattened device tree for the firmware, in place of the machine's"),
    ("bootargs", Line(), "", "The kernel's command line; if empty, `console=ttyS0 earlycon`"),
    ("symbols", Files(), [], "More ELF files whose symbols name addresses, such as vmlinux"),
    ("extlib", Files(), [], "Spike extension libraries to load"),
    ("extension", Words("names", r"\w+\Z"), [], "Spike extensions to switch on"),
    ("tee", Pluggable(shipped="firmware/monitor/designs"), DEFAULT_TEE, "The isolation design"),
    ("platform", NameOrFile("platform", "configs/platforms"), "unmatched", "The hardware preset"),
    ("backend", Choice(*OWN_SETTINGS["backend"]), DEFAULT_BACKEND, "The simulator"),
    ("host", Choice(*OWN_SETTINGS["host"]), "builtin", "The untrusted operating system"),
    ("firmware.bytewise", Switch(), False,
     "To ask what if the monitor and the runtime copied and cleared a byte at a time"),
    ("overhead.same_output", Switch(), True,
     "A point has an overhead only if it printed what its baseline did, numbers aside"),
) | _declare(
    "firmware",
    ("seed", Count(0, 2**53), 1, "The source of all randomness"),
    ("enclaves", Count(1, MAX_ENCLAVES), 1,
     "How many are created, all before any runs; by default one for each workload"),
    ("place", Choice("enclave", "host"), "enclave",
     "host runs the workload as a process, and makes no enclave"),
    ("memory.pool", Size(4 * MIB, MOST_POOL), 4 * GIB, "Memory for enclaves"),
    ("memory.chunk", Size(4 * KIB, GIB, power_of_two=True), 2 * MIB, "The pool's unit"),
    ("memory.pinned", Size(2 * MIB, 256 * MIB, power_of_two=True), 2 * MIB,
     "Each enclave's room for its runtime and page tables; 2MiB maps 800MiB of 4KiB pages"),
    ("memory.region", Size(4 * MIB, 32 * GIB), 256 * MIB,
     "What a design with fixed, contiguous enclaves reserves for each; a guest's RAM"),
    ("memory.fragmentation", Chance(0, 1), 0.0,
     "The chance that an enclave's next chunk is not adjacent to any that it has"),
    ("memory.placement", Pluggable(shipped="firmware/monitor/placements", suffixes=(".c",)),
     "spread", "Which free chunk an enclave gets"),
    ("memory.reclaim", Size(0, 32 * GIB), 0, "How much of the pool's end the host takes back"),
    ("memory.reclaim_at", Time(0, 10**6), 0.0, "How long after the enclaves start it does so"),
    ("runtime.pages", Choice("2MiB", "4KiB"), "2MiB",
     "2MiB maps large heaps and mappings at once; 4KiB maps everything on demand"),
    ("runtime.port", Choice("supervisor", "user", "hosted"), "supervisor",
     "Who keeps its page tables: itself as a supervisor, the monitor for a user, or the host"),
    ("runtime.verify", Switch(), True,
     "Measure the enclave, and check its files' digests and its modules' signatures"),
    ("runtime.ocalls", Switch(), False,
     "Output and a client's connections leave in OCALLs, and not through the monitor"),
    ("comm.mechanism", Choice("copy", "copy-encrypt", "remap", "shared"), "copy",
     "How a message gets from one enclave to another, in the comm/ workloads"),
    ("comm.size", Size(1, 16 * MIB), 64 * KIB, "The bytes in a message"),
    ("comm.parties", Count(0, 256), 0,
     "How many pairs or other groups, or a broadcast's consumers; 0 for the workload's own"),
    ("attestation.nonce", Line(), "", "If set, the host has each enclave attested with this text"),
    ("scheduler.tick", Time(10e-6, 1), 0.01, "The timer's period"),
    ("scheduler.slice", Count(1, 10**9), 100, "Ticks before an enclave yields to the host"),
    ("pmp.enforce", Switch(), True, "If false, one PMP entry allows everything"),
    ("vm.vcpus", Count(0, MAX_HARTS), 0,
     "The most that a guest starts; 0 for one on each hart"),
) | _declare(
    "simulator",
    ("harts", Count(1, MAX_HARTS), 1, "How many harts the machine has"),
    ("interleave.cycles", Count(1, 10**6), 500, "How far a hart may run ahead of the others"),
    ("checker", Switch(), True, "End the run as a violation when isolation fails; costs no cycles"),
    ("limit.instructions", Count(0, 10**18), 10**11,
     "End the run after this many instructions from power-on; 0 for no limit"),
    ("limit.seconds", Time(0, 10**6), 0.0, "End the run at this simulated time; 0 for no limit"),
    ("limit.stuck", Time(0, 10**6), 1.0,
     "End the run when it has only spun for this much simulated time; 0 for no limit"),
    ("limit.idle", Time(0, 10**6), 60.0,
     "End a kernel that has been silent and 99% asleep for this long; 0 for no limit"),
    ("roi.begin", _BOUND, "", "Where the region of interest begins; if empty, at power-on"),
    ("roi.end", _BOUND, "", "Where it ends; if empty, with the run"),
    ("roi.stop", Switch(), False, "End the run where the region ends, to save simulating the rest"),
    ("console.prompt", Line(), "", "Firmware gets no input until it has printed this"),
    ("trace.profile", Switch(), False, "Record the cycles of each function"),
    ("trace.timeline", Switch(), False, "Record switches, traps and sleep"),
    ("trace.interval", Time(0, 10**6), 0.0, "Record the counters this often; 0 for never"),
    ("trace.accesses", Switch(), False,
     "Record the order in which enclaves need their regions, and find LPMP's fewest faults"),
    ("trace.most_accesses", Count(1, 10**9), 20_000_000, "Where that record stops"),
    ("trap.extra_cycles", Count(0, 10**7), 0, "Added to every trap, to ask what if they cost more"),
) | _declare("hardware", *HARDWARE, *ENCRYPTION))
# fmt: on
for _choices in OWN_SETTINGS.values():
    for _own in _choices.values():
        SETTINGS.update(_own)


def declared(key: str) -> Setting:
    if (name := key.strip().lower()) not in SETTINGS:
        raise unknown("setting", key, SETTINGS, "`teesim list settings` shows them all")
    return SETTINGS[name]


def parse_values(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Checks each key and value on its own, and gives their canonical forms."""
    parsed = {}
    for key, value in given.items():
        setting = declared(key)
        with blaming(setting.key):
            parsed[setting.key] = setting.kind.parse(value, folder)
    return parsed


Settings = Mapping[str, Any] | None  # as a caller gives them


def parse_layers(*layers: Settings) -> dict[str, Any]:
    """A later layer overrides an earlier one. Paths are relative to the working folder."""
    values: dict[str, Any] = {}
    for layer in layers:
        values |= parse_values(flatten(layer or {}), Path.cwd())
    return values


def show(key: str, value: Any) -> str:
    return SETTINGS[key].kind.show(value)
