/* Reset, and the way in and out of the monitor. mscratch and tp hold this hart's struct hart. */
#include "common/layout.h"
#include "common/riscv.h"
#include "monitor/stacks.h"

#define SOFTWARE_INTERRUPT 8

    .section .entry, "ax"
    .globl _start
_start:
    li t0, MAX_HARTS
    bgeu a0, t0, park
    take_stack a0
    csrwi mie, SOFTWARE_INTERRUPT
    beqz a0, boot

    /* The others touch no memory until the host starts them. */
1:  wfi
    csrr t0, mip
    andi t0, t0, SOFTWARE_INTERRUPT
    beqz t0, 1b
    call machine_join
    j started

boot:
    clear bss_start, bss_end
    lla t0, skip_instruction
    csrw mtvec, t0
    call machine_boot
started:
    lla t0, trap
    csrw mtvec, t0
    csrw mscratch, tp
    j return

park:
    wfi
    j park

    skipping_handler

    .balign 64
trap:
    csrrw tp, mscratch, tp
    each_register sd, tp, 4
    csrrw t0, mscratch, tp
    csrr t1, mepc
    csrr a0, mcause
    csrr a1, mtval
    sd t0, 8 * 4(tp)
    sd t1, 0(tp)
    mv sp, tp
    call machine_trap
return:
    ld t0, 0(tp)
    csrw mepc, t0
    each_register ld, tp, 4
    ld tp, 8 * 4(tp)
    mret

#include "common/fp.h"
