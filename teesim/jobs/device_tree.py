"""The machine as its device tree tells it to firmware, on any simulator."""

from typing import Any

import fdt

from teesim.common.device_tree import CONTROLLER, WIDE, flattened, node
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
from teesim.jobs.images import PAGE
from teesim.jobs.job import Job
from teesim.settings.memory_map import finisher_base

BOOTARGS = "console=ttyS0 earlycon"  # for a user's firmware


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
    chosen: dict[str, Any] = {"stdout-path": f"/soc/serial@{UART_BASE:x}"}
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
