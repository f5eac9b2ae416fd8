    .section .entry, "ax"
    .globl _start
_start:
    bnez a0, 1f
    li sp, 0x80100000
    mv a0, a1
    call run_kernels
1:  wfi
    j 1b

    .text
    .globl run_as_supervisor
run_as_supervisor:
    csrw mscratch, ra
    li t0, 3 << 11
    csrc mstatus, t0
    li t0, 1 << 11
    csrs mstatus, t0
    csrw mepc, a1
    lla ra, 1f
    mret
1:  ecall

/* A call from supervisor mode ends run_as_supervisor. */
.macro handler name
    .balign 16
    .globl \name
\name:
    csrr t5, mcause
    li t6, 9
    beq t5, t6, back_to_machine
.endm

back_to_machine:
    csrr ra, mscratch
    ret

handler skip_instruction
    csrr t5, mepc
    addi t5, t5, 4
    csrw mepc, t5
    mret

handler return_to_caller
    csrw mepc, ra
    mret

handler clear_interrupt
    csrci mip, 2
    mret

handler grant_megapage
    srli t5, t4, 2
    li t6, (1 << 18) - 1
    or t5, t5, t6
    csrw pmpaddr0, t5
    sfence.vma
    mret
