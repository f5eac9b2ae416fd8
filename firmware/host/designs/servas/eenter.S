/* All the code of a host application, in a page of its own. It calls eenter with what
 * is in a0 to a7, and passes on to the kernel whatever it cannot serve. s0 to s3 hold a0, a1 and a6
 * for entering again, and the stop that asks for the cycle. */
#include "teesim/servas.h"

    .section .text.host_app, "ax"
    .balign 4096
    .globl host_app_code, host_app_eenter
host_app_code:
    mv a0, s0
    mv a6, s2
    mv a1, s1
host_app_eenter:
    .word SERVAS_INSTRUCTION
    rdcycle a2
    beq a1, s3, host_app_code
    ecall
    .balign 4096
