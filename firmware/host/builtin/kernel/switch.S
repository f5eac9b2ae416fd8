/* See switch.h. */
#include "common/fp.h"
#include "common/riscv.h"

#define HOST_STACK (8 * 32)
#define SAVED_SIZE (8 * 14)

.macro each_saved_register op
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \op s\n, 8 * \n(sp)
.endr
    \op ra, 8 * 12(sp)
    \op t0, 8 * 13(sp)
.endm

    .globl run_in_user_mode
run_in_user_mode:
    lla t0, trap
    csrrw t0, stvec, t0
    addi sp, sp, -SAVED_SIZE
    each_saved_register sd
    sd sp, HOST_STACK(a0)
    csrw sscratch, a0
    prepare_return sepc, a0
    each_register ld, a0, 10
    ld a0, 8 * 10(a0)
    sret

    .balign 4
trap:
    csrrw a0, sscratch, a0
    each_register sd, a0, 10
    csrr t0, sscratch
    csrr t1, sepc
    sd t0, 8 * 10(a0)
    sd t1, 0(a0)
    ld sp, HOST_STACK(a0)
    each_saved_register ld
    addi sp, sp, SAVED_SIZE
    csrw stvec, t0
    ret
