#include "common/riscv.h"

    .section .entry, "ax"
    .globl _start
_start:
    clear bss_start, bss_end
    lla sp, stack_top
    lla t0, trap
    csrw stvec, t0
    tail host_main

    .balign 4
trap:
    tail host_trap

    .bss
    .balign 16
    .skip 0x2000
stack_top:
