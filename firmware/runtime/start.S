/* The image's first instruction. It runs wherever the image was put, and leaves a0 to a3 alone. */
#include "common/riscv.h"

    .section .entry, "ax"
    .globl _start
_start:
    clear bss_start, bss_end
    lla sp, program_frame
    tail port_start

    .text
#include "common/fp.h"

/* HART_STACK_SIZE of threads.h, with a struct cpu in its last 512 bytes. */
    .section .bss.stack, "aw", @nobits
    .balign 512
    .skip 0x4000 - 512
    .globl program_frame
    .hidden program_frame
program_frame:
    .skip 512
