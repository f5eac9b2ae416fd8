#include "common/riscv.h"

    .text
    .globl enable_paging, trap_vector, port_run
    .hidden enable_paging, trap_vector, port_run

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

/* sscratch holds the address of program_frame. */
    .balign 4
trap_vector:
    csrrw sp, sscratch, sp
    each_register sd, sp, 2
    csrrw t0, sscratch, sp
    csrr t1, sepc
    csrr a0, scause
    csrr a1, stval
    sd t0, 8 * 2(sp)
    sd t1, 0(sp)
    call runtime_upcall
port_run:
    lla sp, program_frame
    ld t0, 0(sp)
    csrw sepc, t0
    each_register ld, sp, 2
    ld sp, 8 * 2(sp)
    sret
