"""Values that the harness works out for a run. Firmware and models read them like settings."""

from teesim.settings.kinds import Kind, Switch, Words
from teesim.settings.quantities import Count


class Numbers(Words):
    """A list of addresses or sizes."""


_NUMBER = Count(0, 2**64 - 1)

# Each key has a kind and a meaning. jobs/machine_settings.py gives the values.
FOR_MACHINE: dict[str, tuple[Kind, str]] = {
    "boot.ram_base": (_NUMBER, "Where RAM begins"),
    "boot.ram_size": (_NUMBER, "Its bytes"),
    "boot.host_base": (_NUMBER, "Where the host's own memory begins"),
    "boot.host_size": (_NUMBER, "Its bytes"),
    "boot.entry": (_NUMBER, "Each hart's first pc"),
    "boot.device_tree": (_NUMBER, "The device tree's address"),
    "boot.next_stage": (_NUMBER, "The address of OpenSBI's fw_dynamic_info, or 0"),
    "boot.tohost": (_NUMBER, "The address of HTIF's word, or 0"),
    "boot.fromhost": (_NUMBER, "The address of its other word, or 0"),
    "boot.injector": (_NUMBER, "The address of an audit's mailbox, or 0"),
    "boot.counters": (_NUMBER, "The address of the monitor's counters"),
    "boot.counters_size": (_NUMBER, "Their bytes"),
    "boot.enclaves": (Switch(), "The firmware is teesim's monitor, with programs to run"),
    "boot.built_in_host": (Switch(), "Its host is the built-in one"),
    "boot.keeps_tlb": (Switch(), "The monitor leaves the TLB's other pages alone at a fault"),
    "boot.period": (_NUMBER, "A cycle in the ticks of a back end that has its own clock"),
    "boot.loads": (Numbers(), "The address in RAM of each file load.N"),
    "dump.addresses": (Numbers(), "Where each range of RAM to write to a file dump.N begins"),
    "dump.sizes": (Numbers(), "The bytes of each"),
    "saved.address": (_NUMBER, "Where the RAM to write to the file `saved` begins"),
    "saved.size": (_NUMBER, "Its bytes; 0 for no such file"),
    "saved.machine": (Switch(), "Write the rest of the machine too, for another back end"),
    "debug.listener": (_NUMBER, "The descriptor of the socket for GDB; 0 for none"),
    "debug.firmware_offset": (_NUMBER, "What GDB has to add to the firmware's addresses"),
    "debug.trace": (_NUMBER, "The descriptor of the file for a trace; 0 for none"),
    "handover.saves": (Numbers(), "When to save the machine for each window, in cycles awake"),
    "handover.begins": (Numbers(), "When each window begins"),
    "handover.ends": (Numbers(), "When each ends"),
    "replay.most_work": (_NUMBER, "The work after which a replay gives up; 0 for no replay"),
    "replay.instructions": (Numbers(), "Where its window begins and ends, unless there are pcs"),
    "replay.pcs": (Numbers(), "The pc at which its window begins, and that at which it ends"),
    "replay.visits": (Numbers(), "Which visit to each of those it is"),
    "extlib": (Words(), "The paths of the extension libraries"),
}

# jobs/firmware_settings.py and the hosts give the values.
FOR_FIRMWARE: dict[str, tuple[Kind, str]] = {
    "comm.group": (_NUMBER, "How many enclaves share a key; 0 if none communicate"),
    "comm.buffer": (_NUMBER, "The bytes of a group's buffer for copies"),
    "memory.scrubbed": (Switch(), "What the monitor gives back to the host must hold zeroes"),
    "linux.guests": (Switch(), "Each enclave is a guest that boots Linux"),
    "linux.has_pool": (Switch(), "The pool is part of the memory that Linux manages"),
    "linux.processes": (Switch(), "The programs run as Linux's processes"),
}

# Settings of other scopes that are read there too.
ALSO_FOR_MACHINE = ("seed", "extension")
ALSO_FOR_FIRMWARE = ("harts", "timer.frequency", "spmp.entries", "spmp.variant")
