/* See orders.h. */
#include "common/riscv.h"

#define FRAME_SIZE (8 * 32)
#define SP (8 * 2)

    .text
    .globl read_registers, ecall_with
    .hidden read_registers, ecall_with
read_registers:
    each_register sd, a0, 10
    addi a0, a0, FRAME_SIZE
    tail fp_save

ecall_with:
    addi sp, sp, -FRAME_SIZE
    each_register sd, sp, 2
    sd sp, SP(a0)
    mv sp, a0
    addi a0, sp, FRAME_SIZE
    call fp_load
    each_register ld, sp, 2
    ecall
    each_register sd, sp, 2
    addi a0, sp, FRAME_SIZE
    call fp_save
    ld sp, SP(sp)
    each_register ld, sp, 2
    addi sp, sp, FRAME_SIZE
    ret
