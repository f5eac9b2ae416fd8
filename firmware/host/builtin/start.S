#include "common/layout.h"
#include "common/riscv.h"

#define STACK_SHIFT 13

    .section .entry, "ax"
    .globl _start, other_start
_start:
    clear bss_start, bss_end
    lla t1, host_main
    j 1f

/* a1 is the function to run. */
other_start:
    mv t1, a1
1:  addi t0, a0, 1
    slli t0, t0, STACK_SHIFT
    lla sp, stacks
    add sp, sp, t0
    lla t0, trap
    csrw stvec, t0
    jr t1

    .balign 4
trap:
    tail host_trap

    .section .stacks, "aw", @nobits
    .balign 64
stacks:
    .skip MAX_HARTS << STACK_SHIFT
