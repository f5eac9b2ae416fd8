"""The machine as its device tree tells it to firmware, on any simulator."""

from typing import Any

import fdt

from teesim.common.device_tree import CONTROLLER, WIDE, cpus_node, flattened, node
from teesim.common.sources import firmware_constant
from teesim.jobs.images import PAGE
from teesim.jobs.job import Job

BOOTARGS = "console=ttyS0 earlycon"  # for a user's firmware
FINISHER_BASE, PLIC_BASE = 0x100000, firmware_constant("PLIC_BASE")


def device_tree(job: Job, blob: range | None) -> bytes:
    """`blob` is where the initrd lies."""
    settings = job.point.settings
    harts = range(settings["harts"])
    plic, finisher, first_hart = 1, 2, 3  # phandles

    def device(name: str, base: int, size: int, compatible: str, more: dict[str, Any]) -> fdt.Node:
        return node(f"{name}@{base:x}", {"compatible": compatible, "reg": [base, size]} | more)

    def wired_to_each_hart(*interrupts: int) -> dict[str, Any]:
        pairs = [(first_hart + hart, number) for hart in harts for number in interrupts]
        return {"interrupts-extended": tuple(cell for pair in pairs for cell in pair)}

    uart = firmware_constant("UART_BASE")
    soc = node(
        "soc",
        WIDE | {"compatible": "simple-bus", "ranges": ()},
        device(
            "test", FINISHER_BASE, PAGE, "sifive,test1\0sifive,test0\0syscon", {"phandle": finisher}
        ),
        device(
            "clint",
            firmware_constant("CLINT_BASE"),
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
            uart,
            0x100,
            "ns16550a",
            {"clock-frequency": 10_000_000, "interrupt-parent": plic, "interrupts": 1},
        ),
    )
    if settings["iopmp.entries"]:
        soc.append(device("iopmp", firmware_constant("IOPMP_BASE"), PAGE, "teesim,iopmp", {}))
    for name in ("DISK", "NET") if settings["virtio.enabled"] else ():
        base, line = (firmware_constant(f"VIRTIO_{name}_{part}") for part in ("BASE", "INTERRUPT"))
        wiring = {"interrupt-parent": plic, "interrupts": line}
        soc.append(device("virtio_mmio", base, PAGE, "virtio,mmio", wiring))
    chosen: dict[str, Any] = {"stdout-path": f"/soc/serial@{uart:x}"}
    if blob:
        chosen |= {"linux,initrd-start": [blob.start], "linux,initrd-end": [blob.stop]}
    if bootargs := settings["bootargs"] or (job.host.bootargs if job.host else BOOTARGS):
        chosen["bootargs"] = bootargs
    power_off = {"compatible": "syscon-poweroff", "regmap": finisher, "offset": 0, "value": 0x5555}
    memory = {"device_type": "memory", "reg": [job.ram.start, len(job.ram)]}
    return flattened(
        node(
            "/",
            WIDE | {"compatible": "teesim,virt", "model": "teesim"},
            node("chosen", chosen),
            cpus_node(settings, first_hart),
            node(f"memory@{job.ram.start:x}", memory),
            node("poweroff", power_off),
            soc,
        )
    )
