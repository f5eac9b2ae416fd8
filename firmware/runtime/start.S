/* The image's first instruction. It runs wherever the image was put, and leaves a0 to a3 alone. */
#include "common/riscv.h"

    .section .entry, "ax"
    .globl _start
_start:
    clear bss_start, bss_end
    lla sp, program_frame
    tail port_start

    .section .bss.stack, "aw", @nobits
    .balign 16
    .skip 0x2000
    .globl program_frame
    .hidden program_frame
program_frame:
    .skip 8 * 32
