/* overridden(first, second, third, load override, store override, function) calls a function that
 * keeps all its state in registers, and gives whether it got through without a trap. */
#include "teesim/rvas.h"

    .text
    .globl overridden
    .hidden overridden
overridden:
    addi sp, sp, -48
    sd ra, 0(sp)
    sd s0, 8(sp)
    sd s1, 16(sp)
    sd s2, 24(sp)
    sd s3, 32(sp)
    lla s0, trapped
    csrrw s0, mtvec, s0
    csrr s1, mstatus
    csrrw s2, RVAS_LOAD_OVERRIDE, a3
    csrrw s3, RVAS_STORE_OVERRIDE, a4
    jalr a5
    li a0, 1
1:  csrw RVAS_LOAD_OVERRIDE, s2
    csrw RVAS_STORE_OVERRIDE, s3
    csrw mtvec, s0
    ld ra, 0(sp)
    ld s0, 8(sp)
    ld s1, 16(sp)
    ld s2, 24(sp)
    ld s3, 32(sp)
    addi sp, sp, 48
    ret

    .balign 4
trapped:
    csrw mstatus, s1
    li a0, 0
    j 1b
