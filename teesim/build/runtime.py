"""The runtime's modules: each linked against the manager."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from teesim.build import cross
from teesim.build.cache import Artefact, built, sources
from teesim.common import layouts
from teesim.common.sources import ROOT
from teesim.settings.declarations import MODULES

_SCRIPT = "firmware/runtime/modules/module.ld"
_CALLED_BY = {"extras": ("vfs", "network", "process")}  # beside the manager, which all call


@dataclass(frozen=True)
class Module:
    name: str
    program: Artefact
    image: bytes  # with its signature, once it has one
    calls: list[int]  # the system calls that it serves
    key: bytes = b""  # the public one that checks the signature


def _exports(manager: Artefact) -> dict[str, int]:
    """All that is not static."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    table = ELFFile(io.BytesIO(manager.content)).get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    return {
        symbol.name: symbol["st_value"]
        for symbol in table.iter_symbols()
        if symbol["st_other"]["visibility"] == "STV_HIDDEN"
    }


def _slot_of(name: str) -> range:
    bounds = [*(f"SLOT_{each.upper()}" for each in MODULES), "RUNTIME_SIZE"]
    index = MODULES.index(name)
    return range(getattr(layouts, bounds[index]), getattr(layouts, bounds[index + 1]))


def _linker_script(callees: Sequence[Artefact], slot: range) -> str:
    exports = {name: address for each in callees for name, address in _exports(each).items()}
    imports = "".join(
        f"PROVIDE_HIDDEN({name} = module_image - {slot.start - address:#x});\n"
        for name, address in exports.items()
    )
    bounds = f"slot = {slot.start:#x};\nslot_end = {slot.stop:#x};\n"
    return bounds + (ROOT / _SCRIPT).read_text() + imports


def _build_module(name: str, callees: Sequence[Artefact], additions: Sequence[str]) -> Module:
    slot = _slot_of(name)
    script = built(
        f"script for {name}",
        [_SCRIPT],
        ([each.digest for each in callees], slot.start, slot.stop),
        lambda path: path.write_text(_linker_script(callees, slot)),
        quiet=True,
    )
    folders = [f"{each}/{name}" for each in ("firmware/runtime/modules", *additions)]
    cipher = cross.build_zig(
        "firmware/common/crypto/cipher.zig"
    )  # the linker drops it where unused
    program = cross.compile_guest(
        f"module {name}",
        [*cross.FIRMWARE, "-fPIE", "-pie", f"-Wl,-T,{script.path}"],
        [*sources(*(f"{folder}/*.c" for folder in folders)), str(cipher)],
    )
    image = program.elf.flat_image()
    header = layouts.ModuleHeader.read(image)
    table = image[header.calls - slot.start : header.calls_end - slot.start]
    calls = [entry.number for entry in layouts.ServiceEntry.read_all(table)]
    return Module(name, program, image, calls)


def build_modules(manager: Artefact, additions: Sequence[str]) -> list[Module]:
    """`additions` are those of guest.runtime_additions()."""
    modules: dict[str, Module] = {}
    for name in MODULES:
        others = [modules[each].program for each in _CALLED_BY.get(name, ())]
        modules[name] = _build_module(name, [*others, manager], additions)
    return list(modules.values())
