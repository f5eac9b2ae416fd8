/* All of the long path's secure hypervisor, which runs in HS-mode from a copy. It starts with the
 * guest's frame in a0, runs the guest as far as a trap, and hands that to the monitor. */
#include "common/riscv.h"

    .section .rodata
    .option norelax
    .balign 8
    .globl relay_start, relay_trap, relay_end
    .hidden relay_start, relay_trap, relay_end
relay_start:
    csrw sscratch, a0
    prepare_return sepc, a0
    each_register ld, a0, 10
    ld a0, 8 * 10(a0)
    sret

    .balign 4
relay_trap:
    csrrw a0, sscratch, a0
    each_register sd, a0, 10
    csrr t0, sscratch
    csrr t1, sepc
    sd t0, 8 * 10(a0)
    sd t1, 0(a0)
    ecall
relay_end:
