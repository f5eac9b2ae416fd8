"""The runtime's modules: each linked against the manager, and signed."""

import hashlib
import io
import struct
from dataclasses import dataclass, replace

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from teesim.build import guest
from teesim.build.cache import Artefact, built, sources
from teesim.common.sources import ROOT, firmware_constant
from teesim.jobs.keys import private_key
from teesim.settings.declarations import MODULES

_SCRIPT = "firmware/runtime/modules/module.ld"


@dataclass(frozen=True)
class Module:
    name: str
    program: Artefact
    image: bytes  # with its signature, once it has one
    calls: list[int]  # the system calls that it serves
    key: bytes = b""  # the public one that checks the signature


def signed(modules: list[Module], manager: Artefact, secret: bytes) -> list[Module]:
    """The key differs with the manager, since a module works only with the one that it was
    linked against."""
    key = private_key(hashlib.sha256(secret + manager.elf.flat_image()).digest()[1:])
    point = key.public_key().public_numbers()
    algorithm = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)

    def sign(module: Module) -> Module:
        image = module.program.elf.flat_image()
        r, s = utils.decode_dss_signature(key.sign(image, algorithm))
        return replace(module, image=image + _pair(r, s), key=_pair(point.x, point.y))

    return list(map(sign, modules))


def _pair(first: int, second: int) -> bytes:
    return first.to_bytes(32) + second.to_bytes(32)


def _exports(manager: Artefact) -> dict[str, int]:
    """All that is not static."""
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
    return range(firmware_constant(bounds[index]), firmware_constant(bounds[index + 1]))


def _linker_script(manager: Artefact, slot: range) -> str:
    imports = "".join(
        f"PROVIDE_HIDDEN({name} = module_image - {slot.start - address:#x});\n"
        for name, address in _exports(manager).items()
    )
    bounds = f"slot = {slot.start:#x};\nslot_end = {slot.stop:#x};\n"
    return bounds + (ROOT / _SCRIPT).read_text() + imports


def _build_module(name: str, manager: Artefact) -> Module:
    slot = _slot_of(name)
    script = built(
        f"script for {name}",
        [_SCRIPT],
        (manager.digest, slot.start, slot.stop),
        lambda path: path.write_text(_linker_script(manager, slot)),
        quiet=True,
    )
    folder = f"firmware/runtime/modules/{name}"
    program = guest.compile_guest(
        f"module {name}",
        [*guest.FIRMWARE, "-fPIE", "-pie", f"-Wl,-T,{script.path}"],
        sources(f"{folder}/*.c")
        + [str(guest.build_zig(each)) for each in sources(f"{folder}/*.zig")],
        sources("firmware/common/*.h", "firmware/include/**/*.h", "firmware/runtime/**/*.h"),
    )
    image = program.elf.flat_image()
    start, end = struct.unpack_from("<2Q", image, 32)  # of struct module_header
    table = image[start - slot.start : end - slot.start]
    calls = [number for number, _ in struct.iter_unpack("<2Q", table)]
    return Module(name, program, image, calls)


def build_modules(manager: Artefact) -> list[Module]:
    return [_build_module(name, manager) for name in MODULES]
