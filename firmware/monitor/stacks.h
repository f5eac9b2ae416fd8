/* For a binding's assembly: each hart's struct hart, which has a page above its stack. */
#pragma once

#include "common/layout.h"

#define STACK_SIZE 0x4000 /* half of it for ECDSA */
#define HART_SIZE 0x1000

/* clang-format off */
.macro take_stack hart
    li t0, STACK_SIZE + HART_SIZE
    mul t0, t0, \hart
    lla tp, first_hart
    add tp, tp, t0
    mv sp, tp
.endm

/* For probing CSRs. It borrows mscratch to keep t0. */
.macro skipping_handler
    .balign 4
skip_instruction:
    csrw mscratch, t0
    csrr t0, mepc
    addi t0, t0, 4
    csrw mepc, t0
    csrr t0, mscratch
    mret
.endm

    .section .bss.uncleared, "aw", @nobits
    .balign 64
    .skip STACK_SIZE
first_hart:
    .skip HART_SIZE + (MAX_HARTS - 1) * (STACK_SIZE + HART_SIZE)
