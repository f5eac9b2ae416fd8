"""Seeded random programs, with paging, PMP changes, faults and timer interrupts.

x29 is scratch, x30 counts rounds and x31 points at the data; the stream never writes those.
"""

import random

DATA = range(0x80400000, 0x80400000 + 0x8000)
FREE = range(29)

SET_UP = """
    lla t0, handler; csrw mtvec, t0
    li t0, 0x6000; csrs mstatus, t0
    li t0, 0x80; csrw mie, t0
    li t0, 0x80300000                   # the root: devices, then RAM as the tables below map it
    li t1, 0xcf; sd t1, (t0)
    li t1, (0x80301000 >> 2) | 1; sd t1, 16(t0)
    li t0, 0x80301000
    li t1, (0x80000000 >> 2) | 0xcf; sd t1, (t0)
    li t1, {data_pte}; sd t1, 16(t0)
    li t0, 0x80302000; li t1, (0x80400000 >> 2) | 0xcf; li t2, 7  # the eighth page is a hole
1:  sd t1, (t0); addi t0, t0, 8; addi t1, t1, 0x400; addi t2, t2, -1; bnez t2, 1b
    li t0, {satp}; csrw satp, t0
    li t0, -1; csrw pmpaddr1, t0
    li t0, 0x80401000 >> 2 | 0x1ff; csrw pmpaddr0, t0
    li t0, 0x1f19; csrw pmpcfg0, t0
    lla t0, stream; csrw mepc, t0
    li t0, {previous_mode} << 11 | 0x80; csrs mstatus, t0
    li x30, {rounds}; li x31, 0x80400000
{registers}
    mret

    .balign 4
handler:                                # skips the instruction, and now and then changes PMP
    csrw mscratch, x28
    csrr x29, mcause; bltz x29, timer
    blez x30, finish
    csrr x29, mepc; lbu x28, (x29); andi x28, x28, 3; xori x28, x28, 3
    seqz x28, x28; addi x28, x28, 1; slli x28, x28, 1; add x29, x29, x28; csrw mepc, x29
    csrr x29, minstret; andi x28, x29, 0x30; bnez x28, resume
    andi x29, x29, 7; li x28, 0x1f18; or x29, x29, x28; csrw pmpcfg0, x29
    j resume
timer:
    li x28, 0x200bff8; ld x29, (x28); addi x29, x29, 2
    li x28, 0x2004000; sd x29, (x28)
resume:
    csrr x28, mscratch
    mv x29, x31
    mret
finish:
    csrw mie, zero
    wfi

leaf:
    addi x5, x5, 1
    ret
recursion:                              # x29 calls, and then three returns
    li x28, 3
1:  addi x29, x29, -1; andi x29, x29, 15; beqz x29, 2f; jal x5, 1b
2:  addi x28, x28, -1; blez x28, 3f; lla x5, 2b; jr x5
3:  ret
    .balign 4096
far_leaf:
    addi x8, x8, 1
    ret
stream:
"""


def _word(rng, opcode, funct3=None, funct7=None, rs1=None):
    fields = [
        (opcode, 0),
        (rng.choice(FREE), 7),
        (rng.randrange(8) if funct3 is None else funct3, 12),
        (rng.randrange(32) if rs1 is None else rs1, 15),
        (rng.randrange(32), 20),
        (rng.randrange(128) if funct7 is None else funct7, 25),
    ]
    return f".4byte {sum(value << shift for value, shift in fields):#x}"


def _point_into_data(rng, register):
    """Mostly aligned, and sometimes near the end of a page."""
    mask = rng.choice([0x7FF8, 0x7FF8, 0x7FF8, 0x0FF8, 0x7FFF, 0x7007])
    ending = "addi {0}, {0}, -4" if mask == 0x7007 else ""
    steps = f"li x29, {mask}; and x29, x29, x{rng.randrange(32)}; add {{0}}, x29, x31; {ending}"
    return steps.format(f"x{register}")


def _arithmetic(rng):
    opcode = rng.choice([0x13, 0x13, 0x1B, 0x33, 0x33, 0x3B, 0x37, 0x17])
    return _word(rng, opcode, funct7=rng.choice([0, 0, 0, 1, 1, 0x20, 0x20, 0x21, None]))


def _memory(rng):
    opcode = rng.choice([0x03, 0x03, 0x23, 0x23, 0x07, 0x27])
    funct3 = rng.choice([2, 3, 3, None]) if opcode & 4 else None
    offset = rng.choice([0, 0, 8, -8, 16, rng.randrange(-2048, 2048)]) & 0xFFF
    bits = int(_word(rng, opcode, funct3, 0, 28).split()[1], 16)
    if opcode & 0x20:
        bits = bits & ~0xF80 | offset >> 5 << 25 | (offset & 31) << 7
    else:
        bits = bits & 0xFFFFF | offset << 20
    return f"{_point_into_data(rng, 28)}; .4byte {bits:#x}"


def _atomic(rng):
    funct7 = rng.choice([0, 1, 2, 3, 4, 8, 12, 16, 28]) << 2
    return f"{_point_into_data(rng, 28)}; {_word(rng, 0x2F, rng.choice([2, 3]), funct7, 28)}"


def _floating(rng):
    funct5 = rng.choice([0, 1, 2, 3, 4, 5, 0x14, 0x18, 0x1A, 0x1C, 0x1E])
    opcode = rng.choice([0x53, 0x53, 0x53, 0x43, 0x4F])
    return _word(rng, opcode, rng.choice([0, 1, 2, 7]), funct5 << 2 | rng.randrange(2))


def _compressed(rng):
    """Any encoding, reserved ones too, except those that jump or write x29 to x31."""
    while True:
        bits = rng.randrange(1 << 16)
        quadrant, funct3, rd = bits & 3, bits >> 13, bits >> 7 & 31
        jumps = (quadrant == 1 and funct3 >= 5) or (bits & 0xE07F == 0x8002 and rd)
        if quadrant != 3 and not jumps and rd in FREE:
            break
    if quadrant == 0:
        return f"{_point_into_data(rng, 8 + (rd & 7))}; .2byte {bits:#x}"
    stack = f"{_point_into_data(rng, 2)}; " if quadrant == 2 and funct3 & 3 else ""
    return f"{stack}.2byte {bits:#x}"


def _branch(rng):
    first, second = (f"x{rng.randrange(32)}" for _ in range(2))
    kind = rng.choice(["beq", "bne", "blt", "bge", "bltu", "bgeu"])
    jump = rng.choice(
        [f"{kind} {first}, {second},"] * 4
        + [f"beqz x{rng.randrange(8, 16)},", f"bnez x{rng.randrange(8, 16)},", "j", "jal x7,"]
    )
    skipped = "; ".join(_arithmetic(rng) for _ in range(rng.choice([0, 1, 2, 3, 40])))
    return f"{jump} 1f; {skipped}\n1:"


def _other(rng):
    rd = f"x{rng.choice(FREE)}"
    return rng.choice(
        [
            "call leaf",
            "call far_leaf",
            f"li x29, {rng.randrange(1, 10)}; call recursion",
            f"lla x28, {rng.choice(['leaf', 'far_leaf'])}; jalr x28",
            f"fsrmi {rng.choice([0, 0, 0, rng.randrange(8)])}",
            f"lla x28, 1f + 3; jalr {rd}, -2(x28)\n1:",
            f"csrr {rd}, {rng.choice(['cycle', 'time', 'instret', 'mcycle', 'fflags', 'sstatus'])}",
            f"li x28, 0x200bff8; ld {rd}, (x28)",
            f"{_point_into_data(rng, 28)}; sfence.vma x28",
            f"li x28, 0x6000; csr{rng.choice('sssc')} sstatus, x28",
            "li x28, 0x4000; csrs sstatus, x28",
            "li x29, 5\n1: addi x29, x29, -1; andi x29, x29, 7; bnez x29, 1b",
            rng.choice(["fence", "fence.i", "ecall", "sfence.vma", "slti x0, x0, 0x7e1"]),
        ]
    )


def random_stream(seed, length=1500, rounds=60):
    rng = random.Random(seed)
    edges = [0, 1, -1, 1 << 31, (1 << 31) - 1, -(1 << 63), (1 << 63) - 1]
    values = [rng.choice([rng.getrandbits(63), rng.choice(edges)]) for _ in FREE]
    set_up = SET_UP.format(
        data_pte=rng.choice(["(0x80302000 >> 2) | 1"] * 2 + ["(0x80400000 >> 2) | 0xcf"]),
        satp=rng.choice(["8 << 60 | 0x80300"] * 3 + ["0"]),
        previous_mode=rng.choice([1, 1, 1, 3]),
        rounds=rounds,
        registers="\n".join(f"li x{index}, {values[index]}" for index in FREE[1:]),
    )
    makers = {
        _arithmetic: 8,
        _memory: 4,
        _compressed: 4,
        _branch: 3,
        _floating: 1,
        _other: 1,
        _atomic: 0.3,
    }
    body = [make(rng) for make in rng.choices(list(makers), list(makers.values()), k=length)]
    ending = "addi x30, x30, -1; blez x30, 1f; j stream\n1: ecall"
    return "\n".join(["li t0, 7; csrw mcounteren, t0", set_up, *body, ending])


WILD_START = """
    lla t0, handler; csrw mtvec, t0; li t0, 0x6000; csrs mstatus, t0; j stream
    .balign 4
handler:                                # goes on after the trap, or somewhere else in the stream
    csrr t0, mepc; addi t0, t0, 4
    lla t1, stream; bltu t0, t1, 1f
    lla t1, end; bltu t0, t1, 2f
1:  csrr t0, mcycle; srli t1, t0, 7; xor t0, t0, t1; li t1, 0x3ffc; and t0, t0, t1
    lla t1, stream; add t0, t0, t1
2:  csrw mepc, t0; li t1, 0x1800; csrs mstatus, t1; mret
stream:
"""
WILD_CSRS = [
    *(0x003, 0x100, 0x104, 0x105, 0x144, 0x180, 0x300, 0x301, 0x302, 0x303, 0x304, 0x306, 0x30A),
    *(0x320, 0x340, 0x341, 0x344, 0x3A0, 0x3B0, 0x3B1, 0x3B2, 0x7A0, 0xB00, 0xB02, 0xC00, 0xC01),
]


def _wild_address(rng):
    own_code = 0x80001000 + rng.randrange(0x8000)
    timer = rng.choice([0x2004000, 0x200BFF8, 0x2000000 + rng.randrange(0xC000)])
    plic = 0xC000000 + rng.choice([0, 0x1000, 0x2000, 0x200000, 0x201004, rng.randrange(1 << 24)])
    edges = [-1, -8, 0x200000000 - 4, rng.getrandbits(63)]
    return rng.choice([own_code, timer, plic, 0x10000000 + rng.randrange(8), *edges])


def wild_stream(seed):
    """Any bits at all, with writes to its own code, to devices and to CSRs. It may never end."""
    rng = random.Random(seed)

    def access():
        load_or_store = rng.choice([0x03 | rng.randrange(32) << 7, 0x23 | rng.randrange(32) << 20])
        return f".4byte {rng.randrange(32) << 15 | rng.randrange(4) << 12 | load_or_store}"

    makers = {
        lambda: f"li x{rng.randrange(1, 32)}, {_wild_address(rng)}": 15,
        lambda: f".4byte {rng.choice(WILD_CSRS) << 20 | rng.getrandbits(13) << 7 | 0x73}": 8,
        access: 28,
        lambda: rng.choice(["mret", "sret", "sfence.vma"]): 0.5,
        lambda: f".4byte {rng.getrandbits(32) | rng.choice([0, 3, 3])}": 50,
    }
    body = [make() for make in rng.choices(list(makers), list(makers.values()), k=4200)]
    return "\n".join([WILD_START, *body, "end: j handler"])
