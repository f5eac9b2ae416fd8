#include "common/riscv.h"

    .text
    .globl enable_paging, hart_entry, trap_vector, port_run
    .hidden enable_paging, hart_entry, trap_vector, port_run

/* Nothing is mapped at the physical pc, so the fetch after satp is set faults, to 1: in the window. */
enable_paging:
    lla t0, 1f
    add t0, t0, a1
    csrw stvec, t0
    add sp, sp, a1
    add a2, a2, a1
    csrw satp, a0
    sfence.vma
    .balign 4
1:  sfence.vma
    jr a2

/* a0 is the hart's frame. */
hart_entry:
    mv sp, a0
    call take_traps
    li a1, 1 << 63 | 1 /* CAUSE_INTERRUPT */
    j upcall

/* sscratch holds the address of the frame. */
    .balign 4
trap_vector:
    csrrw sp, sscratch, sp
    each_register sd, sp, 2
    csrrw t0, sscratch, sp
    csrr t1, sepc
    csrr a1, scause
    csrr a2, stval
    sd t0, 8 * 2(sp)
    sd t1, 0(sp)
    bgez a1, upcall
    csrw sip, zero
upcall:
    mv a0, sp
    call runtime_upcall
    mv a0, sp
port_run:
    prepare_return sepc, a0
    each_register ld, a0, 10
    ld a0, 8 * 10(a0)
    sret
