/* overridden(first, second, third, load override, store override, function) calls a function that
 * keeps all its state in registers, and gives whether it got through without a trap. */
#include "teesim/rvas.h"

    .text
    .globl overridden
    .hidden overridden
overridden:
    addi sp, sp, -32
    sd ra, 0(sp)
    sd s0, 8(sp)
    sd s1, 16(sp)
    lla s0, trapped
    csrrw s0, mtvec, s0
    csrr s1, mstatus
    csrw RVAS_LOAD_OVERRIDE, a3
    csrw RVAS_STORE_OVERRIDE, a4
    jalr a5
    li a0, 1
1:  csrw RVAS_LOAD_OVERRIDE, zero
    csrw RVAS_STORE_OVERRIDE, zero
    csrw mtvec, s0
    ld ra, 0(sp)
    ld s0, 8(sp)
    ld s1, 16(sp)
    addi sp, sp, 32
    ret

    .balign 4
trapped:
    csrw mstatus, s1
    li a0, 0
    j 1b
