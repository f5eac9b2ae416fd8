"""What firmware finds at power-on, on any simulator: a device tree and the boot blob."""

import functools
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import fdt

from teesim.common.device_tree import CONTROLLER, WIDE, cpus_node, flattened, node
from teesim.common.errors import InputError
from teesim.common.sources import firmware_constant
from teesim.designs.hyperenclave.modes import ports_of
from teesim.designs.servas.images import sealed_image, shared_size
from teesim.hosts.linux.blob import more_settings, nonce_of
from teesim.hosts.linux.guests import guest_input
from teesim.hosts.linux.processes import process_input
from teesim.hosts.linux.support import BOOTARGS, as_processes
from teesim.jobs.firmware_settings import firmware_settings, settings_nodes
from teesim.jobs.images import DEVICE_TREE_ADDRESS, PAGE
from teesim.jobs.job import Job
from teesim.jobs.launch import append, enclave_input, launch_digest
from teesim.jobs.program import Program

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
    if settings["bootargs"] or job.linux or not job.programs:
        chosen["bootargs"] = settings["bootargs"] or (
            BOOTARGS if job.linux else "console=ttyS0 earlycon"
        )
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


def _check_clients(job: Job) -> None:
    turns = islice(cycle(job.programs), job.point.settings["enclaves"])
    clients, most = sum(bool(each.client) for each in turns), firmware_constant("MAX_CLIENTS")
    if clients > most:
        raise InputError(
            f"{clients} enclaves have a client on the host, which runs at most {most}; "
            "lower enclaves, or set client=enclave"
        )


def boot_blob(job: Job) -> bytes:
    """As firmware/common/boot_info.h describes it."""
    _check_clients(job)
    settings = job.point.effective
    values = firmware_settings(job)

    linux, for_linux = job.linux, nonce_of(settings)
    values |= more_settings(linux, settings) if linux else {}
    for_linux |= {"initramfs": [0, 0]} if linux and linux.boots else {}
    for_linux |= {"ports": [each.client_port for each in job.programs]} if job.client_ports else {}

    programs: dict[str, Sequence[Program | None]] = {"table": job.programs}
    if any(program.client for program in job.programs):
        programs["clients"] = [program.client for program in job.programs]

    def header(tables: dict[str, list[int]]) -> bytes:
        nodes = [*settings_nodes(values), node("programs", tables)]
        return flattened(node("/", {}, *nodes, *([node("linux", for_linux)] if job.linux else [])))

    blob = bytearray(header({name: [0] * 4 * len(job.programs) for name in programs}))
    room = DEVICE_TREE_ADDRESS - firmware_constant("BLOB_BASE")

    @functools.cache
    def place(content: bytes) -> list[int]:
        if len(blob) + -len(blob) % PAGE + len(content) > room:
            raise InputError(
                f"the programs and their files pass the limit of {room >> 20} MiB in all; "
                "give fewer or smaller ones"
            )
        return append(blob, content, PAGE)

    def row(program: Program | None, on_host: bool) -> list[int]:
        if not program:
            return [0] * 4
        if linux and linux.loader:
            return place(linux.loader.elf.flat_image()) + place(
                guest_input(linux, program, settings)
            )
        if linux and (on_host or as_processes(settings)):
            own = settings | {"outputs": []} if on_host else settings
            return [0, 0, *place(process_input(program, own))]
        packed = enclave_input(program, settings, on_host)
        if on_host or ports_of(settings) != ["hosted"]:
            return place(program.runtime.elf.flat_image()) + place(packed)
        image = sealed_image(program.runtime, launch_digest(packed), job.point.settings)
        shared_code = bytes(-len(image) % PAGE + shared_size(program.runtime, job.point.settings))
        return [place(image + shared_code)[0], len(image), *place(packed)]

    tables = {
        name: [number for program in listed for number in row(program, name == "clients")]
        for name, listed in programs.items()
    }
    if linux and linux.boots:
        for_linux["initramfs"] = place(linux.initramfs.content)
    blob[: len(header(tables))] = header(tables)
    return bytes(blob)
