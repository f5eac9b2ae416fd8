"""Seeded programs that try every floating-point instruction on awkward numbers.

Each result and its flags go into a digest in a0, so that none is lost by being overwritten.
"""

import random

# The bits of the exponent and of the fraction.
SINGLE, DOUBLE = (8, 23), (11, 52)
POOL = 256  # numbers
BOX = 0xFFFFFFFF << 32


def _number(rng, exponent_bits, fraction_bits):
    """Zeroes, subnormals, infinities, both NaNs, and what is near an integer's limit or a tie."""
    top, bias = (1 << exponent_bits) - 1, (1 << exponent_bits - 1) - 1
    near_one = [bias + power for power in (-2, -1, 0, 0, 1, fraction_bits, 30, 31, 32, 62, 63, 64)]
    of_singles = [(bias + power) % top for power in (-150, -149, -127, -126, 127, 128)]
    edges = [0, 0, 1, 2, bias // 2, top - 1, top, top]
    exponent = rng.choice(rng.choice([near_one, near_one, edges, edges, of_singles]))
    ones = (1 << fraction_bits) - 1
    fraction = rng.choice([0, 0, 1, ones, ones // 2 + 1, rng.getrandbits(fraction_bits)])
    return (rng.getrandbits(1) << exponent_bits | exponent) << fraction_bits | fraction


def _pool(rng, make):
    return "\n".join(f".8byte {make(rng) % (1 << 64):#x}" for _ in range(POOL))


def _single(rng):
    return rng.choice([BOX] * 15 + [0]) | _number(rng, *SINGLE)


def _integer(rng):
    return rng.choice([1, -1]) * ((1 << rng.randrange(64)) + rng.choice([-1, 0, 1]))


def encodings():
    """Each with its first operand's pool. Sources are f1 or x11, f2 and f3, and the result is f12
    or x12. Some are reserved, or of extensions."""
    for double in (0, 1):
        own, other = ("singles", "doubles")[:: -1 if double else 1]
        for funct3 in range(8):
            common = double << 25 | funct3 << 12 | 12 << 7
            for opcode in (0x43, 0x47, 0x4B, 0x4F):
                yield common | 3 << 27 | 2 << 20 | 1 << 15 | opcode, own
            for funct5 in (0, 1, 2, 3, 4, 5, 0x14):
                yield common | funct5 << 27 | 2 << 20 | 1 << 15 | 0x53, own
            for variant in range(5):
                unary = common | variant << 20 | 0x53
                for funct5, pool in ((0x08, other), (0x0B, own), (0x18, own), (0x1C, own)):
                    yield unary | funct5 << 27 | 1 << 15, pool
                for funct5 in (0x1A, 0x1E):
                    yield unary | funct5 << 27 | 11 << 15, "integers"


# Each round draws three operands. The fsgnj has the fast engine use the host's unit again after
# the CSR instructions, and raises no flag.
TRIAL = """
    lla s2, {pool}; li s3, {rounds}; fsrmi {mode}
1:  mul s4, s4, s5; addi s4, s4, 1
    srli t0, s4, 56; slli t0, t0, 3; add t0, t0, s2; fld f1, (t0); ld a1, (t0)
    srli t0, s4, 45; andi t0, t0, 0x7f8; add t0, t0, s2; fld f2, (t0)
    srli t0, s4, 37; andi t0, t0, 0x7f8; add t0, t0, s2; fld f3, (t0)
    fsgnj.d f0, f0, f0
    .4byte {bits:#x}
    fmv.x.d t1, f12; fsflags t2, zero
    add a0, a0, t1; mul a0, a0, s5; add a0, a0, a2; mul a0, a0, s5; add a0, a0, t2
    srli t0, a0, 29; xor a0, a0, t0
    addi s3, s3, -1; bgtz s3, 1b
"""
PROGRAM = """
    lla t0, handler; csrw mtvec, t0; li t0, 0x6000; csrs mstatus, t0
    li s4, {seed}; li s5, 6364136223846793005
{trials}
    wfi
    .balign 4
handler:                                # an illegal one is tried once
    csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; li s3, 0; mret
    .balign 8
singles:
{singles}
doubles:
{doubles}
integers:
{integers}
"""


def floating_stream(seed, rounds=150):
    rng = random.Random(seed)
    trials = [
        TRIAL.format(bits=bits, pool=pool, rounds=rounds, mode=mode)
        for bits, pool in encodings()
        for mode in ([0, rng.randrange(1, 8)] if bits >> 12 & 7 in {0, 7} else [0])
    ]
    return PROGRAM.format(
        seed=seed,
        trials="".join(trials),
        singles=_pool(rng, _single),
        doubles=_pool(rng, lambda rng: _number(rng, *DOUBLE)),
        integers=_pool(rng, _integer),
    )
