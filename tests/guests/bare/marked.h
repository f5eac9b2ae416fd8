/* Makes a monitor of a test's assembly file: marks, and a way down from machine mode and back.
 * PMP starts open, so only the checker keeps domains apart. */
/* clang-format off */
#include "teesim/marks.h"

#define A 0x80200000
#define B 0x80400000
#define HOST MARK_HOST
#define MONITOR MARK_MONITOR
#define NOBODY MARK_NOBODY
#define R 1
#define RW 3

.macro mark kind, first=0, second=0, third=0
    li a0, \first
    li a1, \second
    li a2, \third
    slti x0, x0, \kind
    li a2, 0
.endm
.macro own address, owner, size=4096
    mark MARK_OWNER, \address, \size, \owner
.endm
.macro offer address, giver
    mark MARK_OFFER, \address, 4096, \giver
.endm
.macro lend address, borrower, rights, size=4096
    mark MARK_LOAN, \address, \size, (\borrower + \rights * 0x10000)
.endm
.macro free_memory user
    mark MARK_FREE_MEMORY, A, 0x400000, \user
.endm
.macro destroy enclave
    mark MARK_PHASE, \enclave, PHASE_DONE
.endm

.macro load address
    li a0, \address
    lb a0, (a0)
.endm
.macro store address, value=1
    li a0, \address
    li a1, \value
    sb a1, (a0)
.endm

/* What follows runs as that domain, up to `back`. */
.macro as domain, mode=1
    mark MARK_DOMAIN, \domain
    lla a0, 8f
    csrw mepc, a0
    lla a0, 9f
    csrw mtvec, a0
    li a0, 3 << 11
    csrc mstatus, a0
    li a0, \mode << 11
    csrs mstatus, a0
    mret
8:
.endm
.macro back
    ecall
    .balign 4
9:
.endm

/* One gigapage maps the first GiB of RAM onto itself. */
.macro paging
    li a0, 0x80100000
    li a1, 0x80000000 >> 2 | 0xcf
    sd a1, 16(a0)
    li a0, 8 << 60 | 0x80100000 >> 12
    csrw satp, a0
.endm

/* After `paging`, the megapage at VIEW is A's, with these bits of R, W and X. */
#define VIEW 0x40000000
.macro view rights
    li a0, 0x80100000
    li a1, 0x80101000 >> 2 | 1
    sd a1, 8(a0)
    li a0, 0x80101000
    li a1, A >> 2 | \rights << 1 | 0xc1
    sd a1, (a0)
.endm

/* The second entry allows what the first does not deny. */
.macro deny address, but=0
    li a0, \address >> 2 | 0x1ff
    csrw pmpaddr0, a0
    li a0, -1
    csrw pmpaddr1, a0
    li a0, 0x1f18 | \but
    csrw pmpcfg0, a0
.endm

    deny 0
    li a0, 1 << 13 /* floating point */
    csrs mstatus, a0
