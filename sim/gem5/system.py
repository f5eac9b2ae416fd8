"""gem5's configuration script. It runs in the folder of sim/common/folder.h, where the harness has
also put the plug-in, and in system.json the platform, from teesim/backends/gem5/description.py."""

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import m5
from m5 import objects

sys.stdout = sys.stderr  # standard output is the guest's console
sys.path.insert(0, ".")
plugin = importlib.import_module("teesim_gem5")
DESCRIPTION = json.loads(Path("system.json").read_text())


def build(described: Any) -> Any:
    """A table with a `type` is an object of that class."""
    if isinstance(described, list):
        return [build(each) for each in described]
    if not isinstance(described, dict):
        return m5.params.NULL if described is None else described
    parameters = {name: build(value) for name, value in described.items() if name != "type"}
    return getattr(objects, described["type"])(**parameters)


def ours(stock: Any, make: Callable[..., Any], *arguments: Any) -> Any:
    """Has gem5 configure the stock object, and then use the plug-in's in its place."""

    def get() -> Any:
        stock._ccObject = stock._ccObject or make(stock.getCCParams(), *arguments)
        return stock._ccObject

    object.__setattr__(stock, "getCCObject", get)
    return stock


def new_cache(name: str, hart: int | None = None) -> Any:
    cache = build(DESCRIPTION[name])
    if policy := DESCRIPTION["our_policies"].get(name):
        ours(cache.replacement_policy, plugin.replacement, *policy)
    if name in DESCRIPTION["tweaked_caches"]:
        ours(cache, plugin.tweaked_cache, hart)
    return cache


def new_core(described: dict[str, Any], hart: int, **more: Any) -> Any:
    speculates = "Simple" not in described["type"]
    core = ours(build(described | more | {"cpu_id": hart}), plugin.core, hart, speculates)
    core.isa = [ours(build(DESCRIPTION["isa"]), plugin.registers, hart)]
    core.createThreads()
    ours(core.decoder[0], plugin.decoder, hart)
    for tlb in (core.mmu.itb, core.mmu.dtb):
        ours(tlb, plugin.translator, hart, speculates)
    if DESCRIPTION["misaligned"]:
        core.mmu.pma_checker.misaligned = [objects.AddrRange(*DESCRIPTION["ram"])]
    return core


def add_harts(system: Any, bus: Any) -> None:
    harts = range(DESCRIPTION["harts"])
    system.fast = [new_core({"type": "RiscvAtomicSimpleCPU"}, hart) for hart in harts]
    system.detailed = [new_core(DESCRIPTION["core"], hart, switched_out=True) for hart in harts]
    system.refills = [ours(objects.PortTerminator(), plugin.refills, hart) for hart in harts]
    for name in ("l1i", "l1d", "walker"):
        setattr(system, name, [new_cache(name, hart) for hart in harts])
    for hart, core in enumerate(system.fast):
        core.createInterruptController()
        core.icache_port = system.l1i[hart].cpu_side
        core.dcache_port = system.l1d[hart].cpu_side
        system.refills[hart].req_ports = system.walker[hart].cpu_side
        for cache in (system.l1i, system.l1d, system.walker):
            cache[hart].mem_side = bus.cpu_side_ports


def new_system() -> Any:
    system = build(DESCRIPTION["system"])
    system.memory.range = objects.AddrRange(*DESCRIPTION["ram"])
    system.mem_ranges = [system.memory.range]
    levels = [name for name in ("l2", "l3") if name in DESCRIPTION]
    system.buses = [build(DESCRIPTION["bus"]) for _ in range(len(levels) + 1)]
    first, last = system.buses[0], system.buses[-1]
    first.point_of_unification = last.point_of_coherency = True
    for name, above, below in zip(levels, system.buses, system.buses[1:], strict=False):
        setattr(system, name, cache := new_cache(name))
        cache.cpu_side, cache.mem_side = above.mem_side_ports, below.cpu_side_ports
    add_harts(system, first)
    system.system_port = last.cpu_side_ports
    system.board.pio = last.mem_side_ports
    ours(system.board, plugin.board)
    if DESCRIPTION["encrypts"]:
        system.engine = ours(objects.SimpleMemDelay(), plugin.engine)
        system.engine.cpu_side_port = last.mem_side_ports
        system.engine.mem_side_port = system.memory.port
    else:
        system.memory.port = last.mem_side_ports
    return system


def simulate(system: Any) -> None:
    """The statistics are of the detailed cores' time."""
    running, other = system.fast, system.detailed
    m5.simulate(0)  # which starts every object up, as O3 needs before it takes over
    while not plugin.ending():
        if plugin.wants_detail() == (running is system.detailed):
            if m5.simulate().getCause() == "simulate() limit reached":
                plugin.end("asleep")
            continue
        if running is system.detailed:
            m5.stats.dump()
        m5.switchCpus(system, list(zip(running, other, strict=True)), verbose=False)
        running, other = other, running
        plugin.note_switch()
        m5.stats.reset()
    if running is system.detailed:
        m5.stats.dump()
    m5.memWriteback(system)


root = objects.Root(full_system=True, system=new_system())
m5.instantiate()
plugin.run(lambda: simulate(root.system))
