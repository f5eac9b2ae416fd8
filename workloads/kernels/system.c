#include "kernels.h"

#define KIND "csr-and-pmp"

REPEATED(read, 0, "csrr a4, mstatus; csrr a5, mepc")
REPEATED(read_and_use, 0, "csrr a4, mscratch; add a5, a5, a4")
REPEATED(write_scratch, 0, "csrw mscratch, a1")
REPEATED(load_and_write, 0, "ld a4, (a2); csrw mepc, a4")
REPEATED(write_status, 0, "csrc mstatus, a1")
REPEATED(write_satp, 0, "csrw satp, zero")
REPEATED(write_pmp_address, 0, "csrw pmpaddr3, a1")
REPEATED(write_pmp_config, 0, "csrs pmpcfg0, a1")

#undef KIND
#define KIND "fences"

REPEATED(fence, 0, "fence")
REPEATED(store_and_fence, 0, "sd a1, 8(a2); fence; ld a4, 16(a2)")
LOOP(instructions, 0, 16, "fence.i")
REPEATED(all_pages, 0, "sfence.vma")
REPEATED(one_page, 0, "sfence.vma a2")

static void small_pages(void) { use_paging(PAGE_SIZE); }
LOOP(all_pages_and_refill, small_pages, 64, "sfence.vma; ld a4, (a2)")
LOOP(one_page_and_refill, small_pages, 64, "sfence.vma a2; ld a4, (a2)")

#undef KIND
#define KIND "atomics"

REPEATED(add, 0, "amoadd.d a4, zero, (a2)")
REPEATED(add_among_others, 0, "amoadd.d a4, zero, (a2); li t0, 1; li t1, 1; add a5, a5, a4")
REPEATED(lock, 0, "amoor.d.aq a4, zero, (a2); ld a5, 8(a2); amoor.d.rl zero, zero, (a2)")
LOOP(reserve_and_store, 0, 64, "1: lr.d a4, (a2); sc.d a5, a4, (a2); bnez a5, 1b")
