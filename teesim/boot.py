"""What firmware finds at power-on, on any simulator: a device tree and the boot blob."""

import struct
from typing import Any

import fdt

from teesim.images import PAGE
from teesim.job import Job
from teesim.launch import append, enclave_input
from teesim.settings.declarations import SETTINGS
from teesim.settings.kinds import Chance, Time
from teesim.sources import firmware_constant

FINISHER_BASE, PLIC_BASE = 0x100000, 0xC000000


def _node(name: str, properties: dict[str, Any], *children: fdt.Node) -> fdt.Node:
    """An int is one cell, a list is of two-cell numbers, and a tuple is of single cells."""
    node = fdt.Node(name, *children)
    for key, value in properties.items():
        if isinstance(value, str):
            data = value.encode() + b"\0"
        elif isinstance(value, list):
            data = struct.pack(f">{len(value)}Q", *value)
        else:
            cells = value if isinstance(value, tuple) else (value,)
            data = struct.pack(f">{len(cells)}I", *cells)
        node.append(fdt.PropBytes(key, data=data))
    return node


def _tree(root: fdt.Node) -> bytes:
    tree = fdt.FDT()
    tree.root = root
    return bytes(tree.to_dtb(version=17))


def device_tree(job: Job, blob: range | None) -> bytes:
    """`blob` is where the initrd lies."""
    settings = job.point.settings
    harts = range(settings["harts"])
    plic, finisher, first_hart = 1, 2, 3  # phandles
    controller = {"#interrupt-cells": 1, "interrupt-controller": ()}
    wide = {"#address-cells": 2, "#size-cells": 2}

    def device(name: str, base: int, size: int, compatible: str, more: dict[str, Any]) -> fdt.Node:
        return _node(f"{name}@{base:x}", {"compatible": compatible, "reg": [base, size]} | more)

    def cpu(hart: int) -> fdt.Node:
        return _node(
            f"cpu@{hart:x}",
            {
                "device_type": "cpu",
                "reg": hart,
                "status": "okay",
                "compatible": "riscv",
                "riscv,isa": settings["isa"],
                "mmu-type": f"riscv,sv{settings['mmu.address_bits']}",
            },
            _node(
                "interrupt-controller",
                controller | {"compatible": "riscv,cpu-intc", "phandle": first_hart + hart},
            ),
        )

    def wired_to_each_hart(*interrupts: int) -> dict[str, Any]:
        pairs = [(first_hart + hart, number) for hart in harts for number in interrupts]
        return {"interrupts-extended": tuple(cell for pair in pairs for cell in pair)}

    uart = firmware_constant("UART_BASE")
    soc = _node(
        "soc",
        wide | {"compatible": "simple-bus", "ranges": ()},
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
            controller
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
    chosen: dict[str, Any] = {"stdout-path": f"/soc/serial@{uart:x}"}
    if blob:
        chosen |= {"linux,initrd-start": [blob.start], "linux,initrd-end": [blob.stop]}
    if not job.programs:
        chosen["bootargs"] = settings["bootargs"] or "console=ttyS0 earlycon"
    power_off = {"compatible": "syscon-poweroff", "regmap": finisher, "offset": 0, "value": 0x5555}
    cpus = {
        "#address-cells": 1,
        "#size-cells": 0,
        "timebase-frequency": settings["timer.frequency"],
    }
    memory = {"device_type": "memory", "reg": [job.ram.start, len(job.ram)]}
    return _tree(
        _node(
            "/",
            wide | {"compatible": "teesim,virt", "model": "teesim"},
            _node("chosen", chosen),
            _node("cpus", cpus, *map(cpu, harts)),
            _node(f"memory@{job.ram.start:x}", memory),
            _node("poweroff", power_off),
            soc,
        )
    )


def _for_firmware(key: str, value: Any) -> str | list[int]:
    kind = SETTINGS[key].kind
    scale = 10**9 if isinstance(kind, Time) else 2**32 if isinstance(kind, Chance) else 1
    return value if isinstance(value, str) else [round(value * scale)]


def boot_blob(job: Job) -> bytes:
    """As firmware/common/boot_info.h describes it."""
    settings = job.point.effective
    values = {
        key: _for_firmware(key, value)
        for key, value in settings.items()
        if SETTINGS[key].scope == "firmware" or key == "harts"
    }

    def header(table: list[int]) -> bytes:
        return _tree(_node("/", {}, _node("settings", values), _node("programs", {"table": table})))

    blob = bytearray(header([0] * 4 * len(job.programs)))
    table = []
    for program in job.programs:
        table += append(blob, program.runtime.elf.flat_image(), PAGE)
        table += append(blob, enclave_input(program, settings), PAGE)
    blob[: len(header(table))] = header(table)
    return bytes(blob)
