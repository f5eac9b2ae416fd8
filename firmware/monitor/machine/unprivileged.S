/* See unprivileged.h. */
#define STATUS_MPRV (1 << 17)
#define STATUS_MXR (1 << 19)

/* Until `done`, loads and stores are the trapped mode's, so only registers may hold state. */
.macro borrow_rights
    add t3, a0, a1
    lla t0, trapped
    csrrw t0, mtvec, t0
    csrrs t1, mstatus, t1
.endm

    .text
    .globl load_unprivileged, fetch_unprivileged, store_unprivileged
    .globl read_fp_register, write_fp_register
    .hidden load_unprivileged, fetch_unprivileged, store_unprivileged
    .hidden read_fp_register, write_fp_register
fetch_unprivileged:
    li t1, STATUS_MPRV | STATUS_MXR
    j 1f
load_unprivileged:
    li t1, STATUS_MPRV
1:  borrow_rights
    li a1, 0
    li t4, 0
2:  lbu t2, (a0)
    addi a0, a0, 1
    sll t2, t2, t4
    addi t4, t4, 8
    or a1, a1, t2
    bne a0, t3, 2b
    li a0, 0
done:
    csrw mstatus, t1
    csrw mtvec, t0
    ret

store_unprivileged:
    li t1, STATUS_MPRV
    borrow_rights
1:  sb a2, (a0)
    addi a0, a0, 1
    srli a2, a2, 8
    bne a0, t3, 1b
    li a0, 0
    j done

    .balign 4
trapped:
    li a0, 1
    j done

/* A register's number is part of the instruction, so each has 8 bytes of code. */
.macro for_fp_register reads
    lla t0, 1f
    slli a0, a0, 3
    add t0, t0, a0
    jr t0
1:
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.if \reads
    fmv.x.d a0, f\n
.else
    fmv.d.x f\n, a1
.endif
    ret
.endr
.endm

    .option arch, +d
    .option norvc
read_fp_register:
    for_fp_register 1
write_fp_register:
    for_fp_register 0
