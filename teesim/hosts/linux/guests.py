"""A Linux guest's input, as firmware/host/linux/guest/loader.c reads it."""

import struct
from typing import Any

from teesim.common.device_tree import WIDE, cpus_node, flattened, node
from teesim.common.sources import firmware_constant
from teesim.hosts.linux.processes import process_input
from teesim.hosts.linux.support import without_hypervisor
from teesim.jobs.firmware_settings import settings_nodes
from teesim.jobs.images import PAGE
from teesim.jobs.job import Linux
from teesim.jobs.launch import append
from teesim.jobs.program import Program

_TABLE = struct.Struct("<24Q")


def _device_tree(settings: dict[str, Any], initramfs: range) -> bytes:
    """One vCPU, and no devices. A panic asks for a reset, which ends the guest."""
    base = firmware_constant("LINUX_BASE")
    chosen = {"linux,initrd-start": [initramfs.start], "linux,initrd-end": [initramfs.stop]}
    return flattened(
        node(
            "/",
            WIDE | {"compatible": "teesim,guest", "model": "teesim guest"},
            node("chosen", chosen | {"bootargs": "quiet panic=-1"}),
            cpus_node(settings | {"harts": 1, "isa": without_hypervisor(settings["isa"])}, 1),
            node(
                f"memory@{base:x}",
                {"device_type": "memory", "reg": [base, settings["memory.region"]]},
            ),
        )
    )


def _blob(program: Program, settings: dict[str, Any]) -> bytes:
    """For the launcher, as a boot blob with one process."""
    values = settings_nodes({"enclaves": [1], "linux.processes": [1], "seed": [settings["seed"]]})
    packed = process_input(program, settings)
    header = flattened(
        node("/", {}, *values, node("programs", {"table": [0, 0, PAGE, len(packed)]}))
    )
    return header.ljust(PAGE, b"\0") + packed


def guest_input(linux: Linux, program: Program, settings: dict[str, Any]) -> bytes:
    start = firmware_constant("INITRAMFS_BASE")
    parts = {
        "LINUX_BASE": linux.kernel.content,
        "LINUX_TREE_BASE": _device_tree(
            settings, range(start, start + len(linux.initramfs.content))
        ),
        "INITRAMFS_BASE": linux.initramfs.content,
        "BLOB_BASE": _blob(program, settings),
    }
    packed, table = bytearray(_TABLE.size), []
    for place, content in parts.items():
        table += [firmware_constant(place), *append(packed, content, PAGE)]
    struct.pack_into(f"<{len(table)}Q", packed, 0, *table)
    return bytes(packed)
