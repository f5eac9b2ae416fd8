#include "prelude.h"
    li sp, 0x80100000
    lla t0, note_trap
    csrw mtvec, t0
    call test
    exit 0

/* Leaves the cause in a0, and goes on at t2 in machine mode. */
    .balign 4
note_trap:
    csrr a0, mcause
    li t0, 1 << 17
    csrc mstatus, t0
    jr t2

/* Each makes one access as supervisor mode, and gives the trap's cause or 0. */
.macro as_supervisor
    mv t2, ra
    li t0, 3 << 11
    csrc mstatus, t0
    li t0, 1 << 11
    csrs mstatus, t0
.endm

.macro probe name, access
    .globl \name
\name:
    as_supervisor
    li t0, 1 << 17
    csrs mstatus, t0
    \access
    csrc mstatus, t0
    sd t1, loaded, t0
    li a0, 0
    ret
.endm

    probe load, "ld t1, (a0)"
    probe store, "sd zero, (a0)"

    .globl fetch
fetch:
    as_supervisor
    csrw mepc, a0
    mret

    .data
    .balign 8
    .globl loaded
loaded: .dword 0
