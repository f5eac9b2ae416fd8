"""The machine as its device tree tells it to firmware, on any simulator."""

from typing import Any

import fdt

from teesim.build.cache import Artefact
from teesim.common.device_tree import (
    CONTROLLER,
    MAGIC,
    VERSION,
    WIDE,
    flattened,
    node,
    set_properties,
    unflattened,
)
from teesim.common.errors import InputError, blaming, warn
from teesim.common.layouts import (
    CLINT_BASE,
    IOPMP_BASE,
    PLIC_BASE,
    UART_BASE,
    VIRTIO_DISK_BASE,
    VIRTIO_DISK_INTERRUPT,
    VIRTIO_NET_BASE,
    VIRTIO_NET_INTERRUPT,
)
from teesim.jobs.images import DEVICE_TREE_ROOM, PAGE
from teesim.jobs.job import Job
from teesim.settings.memory_map import finisher_base

BOOTARGS = "console=ttyS0 earlycon"  # for a user's firmware
BOARD = "teesim,virt"
QEMU_BOARD = "riscv-virtio"  # a user's firmware may pick its platform by this, as Keystone's does


def cpus_node(settings: dict[str, Any], first_hart: int) -> fdt.Node:
    """`first_hart` is the phandle of hart 0's interrupt controller."""

    def cpu(hart: int) -> fdt.Node:
        return node(
            f"cpu@{hart:x}",
            {
                "device_type": "cpu",
                "reg": hart,
                "status": "okay",
                "compatible": "riscv",
                "riscv,isa": settings["isa"],
                "mmu-type": f"riscv,sv{settings['mmu.address_bits']}",
            },
            node(
                "interrupt-controller",
                CONTROLLER | {"compatible": "riscv,cpu-intc", "phandle": first_hart + hart},
            ),
        )

    cpus = {
        "#address-cells": 1,
        "#size-cells": 0,
        "timebase-frequency": settings["timer.frequency"],
    }
    return node("cpus", cpus, *map(cpu, range(settings["harts"])))


def _value(owner: fdt.Node, name: str) -> bytes:
    return bytes(found.data) if (found := owner.get_property(name)) is not None else b""


def _memory_of(root: fdt.Node) -> list[range]:
    address, size = (
        4 * (int.from_bytes(_value(root, f"#{name}-cells")) or default)
        for name, default in (("address", 2), ("size", 1))
    )
    banks = [
        _value(each, "reg") for each in root.nodes if _value(each, "device_type") == b"memory\0"
    ]
    entries = [
        bank[at : at + address + size]
        for bank in banks
        for at in range(0, len(bank), address + size)
    ]
    pairs = [(int.from_bytes(each[:address]), int.from_bytes(each[address:])) for each in entries]
    return [range(start, start + length) for start, length in pairs]


def check_own_tree(file: Artefact, harts: int, ram: range) -> None:
    """A tree changes nothing in the machine, so the user hears of what it promises in vain."""
    with blaming(file.path):
        if len(file.content) > DEVICE_TREE_ROOM and file.content.startswith(MAGIC):
            raise InputError(f"larger than the {DEVICE_TREE_ROOM >> 20} MiB that a tree may take")
        root = unflattened(file.content).root
        if any(each.exist_subnode("__overlay__") for each in root.nodes):
            raise InputError("an overlay; apply it to a whole tree with fdtoverlay")
    cpus = [cpu for each in root.nodes if each.name == "cpus" for cpu in each.nodes]
    named = sum(_value(cpu, "device_type") == b"cpu\0" for cpu in cpus)
    if named and named != harts:
        warn(f"{file.path} has {named} harts, and the machine {harts}; set harts={named}")
    for bank in _memory_of(root):
        if bank and not ram.start <= bank.start < bank.stop <= ram.stop:
            warn(
                f"{file.path} has memory from {bank.start:#x} to {bank.stop:#x}, and the machine "
                f"from {ram.start:#x} to {ram.stop:#x}; memory.pool moves its end"
            )


def _own_tree(file: Artefact, chosen: dict[str, Any]) -> bytes:
    if not chosen:
        return file.content
    tree = unflattened(file.content)
    if not tree.root.exist_subnode("chosen"):
        tree.root.append(node("chosen", {}))
    set_properties(tree.root.get_subnode("chosen"), chosen)
    return bytes(tree.to_dtb(version=VERSION))


def device_tree(job: Job, blob: range | None) -> bytes:
    """`blob` is where the initrd lies. That and bootargs go into a user's own tree too."""
    chosen: dict[str, Any] = {}
    if blob:
        chosen |= {"linux,initrd-start": [blob.start], "linux,initrd-end": [blob.stop]}
    own = job.files.get("dtb")
    usual = job.host.bootargs if job.host else "" if own else BOOTARGS
    if bootargs := job.point.settings["bootargs"] or usual:
        chosen["bootargs"] = bootargs
    return _own_tree(own[0], chosen) if own else _machines_tree(job, chosen)


def _machines_tree(job: Job, chosen: dict[str, Any]) -> bytes:
    settings = job.point.settings
    harts = range(settings["harts"])
    plic, finisher, first_hart = 1, 2, 3  # phandles

    def device(name: str, base: int, size: int, compatible: str, more: dict[str, Any]) -> fdt.Node:
        return node(f"{name}@{base:x}", {"compatible": compatible, "reg": [base, size]} | more)

    def wired_to_each_hart(*interrupts: int) -> dict[str, Any]:
        pairs = [(first_hart + hart, number) for hart in harts for number in interrupts]
        return {"interrupts-extended": tuple(cell for pair in pairs for cell in pair)}

    soc = node(
        "soc",
        WIDE | {"compatible": "simple-bus", "ranges": ()},
        device(
            "test",
            finisher_base(settings),
            PAGE,
            "sifive,test1\0sifive,test0\0syscon",
            {"phandle": finisher},
        ),
        device(
            "clint",
            CLINT_BASE,
            0xC0000,
            "riscv,clint0",
            wired_to_each_hart(3, 7),
        ),
        device(
            "plic",
            PLIC_BASE,
            0x1000000,
            "riscv,plic0",
            CONTROLLER
            | wired_to_each_hart(11, 9)
            | {"riscv,ndev": 31, "#address-cells": 0, "phandle": plic},
        ),
        device(
            "serial",
            UART_BASE,
            0x100,
            "ns16550a",
            {"clock-frequency": 10_000_000, "interrupt-parent": plic, "interrupts": 1},
        ),
    )
    if settings["iopmp.entries"]:
        soc.append(device("iopmp", IOPMP_BASE, PAGE, "teesim,iopmp", {}))
    virtio = {VIRTIO_DISK_BASE: VIRTIO_DISK_INTERRUPT, VIRTIO_NET_BASE: VIRTIO_NET_INTERRUPT}
    for base, line in virtio.items() if settings["virtio.enabled"] else ():
        wiring = {"interrupt-parent": plic, "interrupts": line}
        soc.append(device("virtio_mmio", base, PAGE, "virtio,mmio", wiring))
    power_off = {"compatible": "syscon-poweroff", "regmap": finisher, "offset": 0, "value": 0x5555}
    memory = {"device_type": "memory", "reg": [job.ram.start, len(job.ram)]}
    return flattened(
        node(
            "/",
            WIDE
            | {"compatible": BOARD if job.host else f"{BOARD}\0{QEMU_BOARD}", "model": "teesim"},
            node("chosen", {"stdout-path": f"/soc/serial@{UART_BASE:x}"} | chosen),
            cpus_node(settings, first_hart),
            node(f"memory@{job.ram.start:x}", memory),
            node("poweroff", power_off),
            soc,
        )
    )
