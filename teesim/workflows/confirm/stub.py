"""The code that puts a hart back in a saved state. It needs nothing of the simulator."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

from teesim.common.layouts import CLINT_BASE, LOG_BASE
from teesim.jobs.images import PAGE, Load

# In the page below the log, which the host's device tree never reaches. Constants precede the code.
ENTRY = LOG_BASE - PAGE // 2

_MSIP, _MTIMECMP, _MTIME = CLINT_BASE, CLINT_BASE + 0x4000, CLINT_BASE + 0xBFF8
_FCSR, _MSTATUS, _MEPC, _MIP, _PMPCFG, _PMPADDR = 0x003, 0x300, 0x341, 0x344, 0x3A0, 0x3B0
_CSRS = {
    "stvec": 0x105, "scounteren": 0x106, "sscratch": 0x140, "sepc": 0x141, "scause": 0x142,
    "stval": 0x143, "satp": 0x180, "medeleg": 0x302, "mideleg": 0x303, "mie": 0x304,
    "mtvec": 0x305, "mcounteren": 0x306, "mscratch": 0x340, "mepc": _MEPC, "mcause": 0x342,
    "mtval": 0x343, "mcycle": 0xB00, "minstret": 0xB02,
}  # fmt: skip
_OPTIONAL_CSRS = {"senvcfg": 0x10A, "menvcfg": 0x30A, "mcountinhibit": 0x320}
_MIE, _MPIE, _MPP, _FS = 1 << 3, 1 << 7, 3 << 11, 3 << 13  # in mstatus
_SUPERVISOR_INTERRUPTS, _SOFTWARE_INTERRUPT = 0x222, 3  # a mask of mip, and a bit's number
_MACHINE_MODE = 3

_LOAD, _LOAD_FP, _AUIPC, _STORE, _JALR, _JAL, _SYSTEM = 0x03, 0x07, 0x17, 0x23, 0x67, 0x6F, 0x73
_WORD, _DOUBLE, _CSRRW = 2, 3, 1
_SFENCE_VMA, _MRET = 0x12000073, 0x30200073
_ADDRESS, _VALUE, _BASE = 29, 30, 31  # the registers that it works with


@dataclass(frozen=True)
class HartState:
    registers: Mapping[str, int]  # pc, privilege, xN, fN and csrN
    mtime: int
    mtimecmp: int
    pmp_entries: int


@dataclass(frozen=True)
class Stub:
    loads: list[Load]
    instructions: int  # that run from ENTRY until the saved pc


def _immediate(opcode: int, funct3: int, rd: int, rs1: int, immediate: int) -> int:
    return (immediate & 0xFFF) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def _jump(offset: int) -> int:
    assert -(1 << 20) <= offset < 1 << 20, "the monitor's code is out of a jump's reach"
    fields = ((20, 1, 31), (1, 10, 21), (11, 1, 20), (12, 8, 12))  # from bit, width, to bit
    return sum((offset >> low & (1 << width) - 1) << to for low, width, to in fields) | _JAL


class _Code:
    def __init__(self) -> None:
        self.words = [_BASE << 7 | _AUIPC]
        self.constants: list[int] = []

    def load(self, register: int, value: int, opcode: int = _LOAD) -> None:
        self.constants.insert(0, value)
        self.words.append(_immediate(opcode, _DOUBLE, register, _BASE, -8 * len(self.constants)))

    def write_csr(self, number: int, value: int) -> None:
        self.load(_VALUE, value)
        self.words.append(_immediate(_SYSTEM, _CSRRW, 0, _VALUE, number))

    def store(self, address: int, value: int, width: int) -> None:
        self.load(_ADDRESS, address)
        self.load(_VALUE, value)
        self.words.append(_VALUE << 20 | _ADDRESS << 15 | width << 12 | _STORE)

    def placed(self) -> Load:
        layout = f"<{len(self.constants)}Q{len(self.words)}I"
        return ENTRY - 8 * len(self.constants), struct.pack(layout, *self.constants, *self.words)


def _restore_csrs(code: _Code, state: HartState) -> None:
    """All but mstatus, and with them the floating-point registers and the CLINT."""
    registers, entries = state.registers, state.pmp_entries
    numbers = [*range(_PMPADDR, _PMPADDR + entries), *range(_PMPCFG, _PMPCFG + -(-entries // 4), 2)]
    numbers += [number for number in _OPTIONAL_CSRS.values() if registers.get(f"csr{number}")]
    if f"csr{_FCSR}" in registers:
        code.write_csr(_MSTATUS, _FS)
        for index in range(32):
            code.load(index, registers[f"f{index}"], _LOAD_FP)
        numbers.append(_FCSR)
    for number in (*numbers, *_CSRS.values()):
        code.write_csr(number, registers[f"csr{number}"])
    code.words.append(_SFENCE_VMA)
    pending = registers[f"csr{_MIP}"]
    code.write_csr(_MIP, pending & _SUPERVISOR_INTERRUPTS)
    code.store(_MSIP, pending >> _SOFTWARE_INTERRUPT & 1, _WORD)
    code.store(_MTIMECMP, state.mtimecmp, _DOUBLE)
    code.store(_MTIME, state.mtime, _DOUBLE)


def stub_for(state: HartState, reset: int) -> Stub:
    """`reset` is the firmware's entry. Its first 16 bytes, which never run again, may be reused."""
    registers, code = state.registers, _Code()
    pc, privilege, status = registers["pc"], registers["privilege"], registers[f"csr{_MSTATUS}"]
    _restore_csrs(code, state)
    if privilege != _MACHINE_MODE:
        code.write_csr(_MEPC, pc)
        status = status & ~(_MIE | _MPIE | _MPP) | bool(status & _MIE) * _MPIE | privilege << 11
    code.write_csr(_MSTATUS, status)
    for index in range(1, _BASE):
        code.load(index, registers[f"x{index}"])
    if privilege != _MACHINE_MODE:
        code.load(_BASE, registers[f"x{_BASE}"])
        code.words.append(_MRET)
        return Stub([code.placed()], len(code.words))

    # A handler needs its mepc and all its registers. That leaves a direct jump, from close by.
    code.load(_BASE, reset)
    code.words.append(_immediate(_JALR, 0, 0, _BASE, 0))
    last = (_immediate(_LOAD, _DOUBLE, _BASE, _BASE, 8), _jump(pc - (reset + 4)))
    tail = struct.pack("<2IQ", *last, registers[f"x{_BASE}"])
    return Stub([code.placed(), (reset, tail)], len(code.words) + len(last))
