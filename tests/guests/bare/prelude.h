/* The start of a test's assembly file. */
/* clang-format off */
.macro exit code
    li t0, 2 * \code + 1
    sd t0, tohost, t1
    j .
.endm

    .section .htif, "aw"
    .globl tohost, fromhost
tohost: .dword 0
fromhost: .dword 0

    .section .entry, "ax"
    .globl _start
_start:
