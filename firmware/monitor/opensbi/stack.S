/* OpenSBI's stacks are too small for a signature, and the core finds its hart through tp. OpenSBI
 * has no use for tp, and restores it with the rest. */
#include "monitor/stacks.h"

    .text
    .globl on_monitor_stack
on_monitor_stack:
    mv t1, sp
    csrr t2, mhartid
    take_stack t2
    addi sp, sp, -16
    sd ra, 0(sp)
    sd t1, 8(sp)
    jalr a3
    ld ra, 0(sp)
    ld sp, 8(sp)
    ret

    .globl skip_instruction
    skipping_handler

#include "common/fp.h"
