#include "kernels.h"

#define KIND "traps"

#define TRAP(name, prepare, text)                                                                  \
    LOOP(name, prepare, 64, ".option push; .option norvc;" text "; .option pop")

static void megapages(void) { use_paging(MEGAPAGE_SIZE); }

static void denied(void) {
    megapages();
    protect(DATA, MEGAPAGE_SIZE, PMP_ALL, 0);
}

static void returning(void) {
    megapages();
    csr_write(mtvec, return_to_caller);
}

static void granting(void) {
    denied();
    csr_write(mtvec, grant_megapage);
}

TRAP(call, 0, "ecall")
TRAP(illegal_instruction, 0, "csrr a4, 0x7ff")
TRAP(misaligned_load, 0, "ld a4, 1(a2)")
TRAP(breakpoint_from_supervisor, megapages, "ebreak")
TRAP(load_page_fault, megapages, "ld a4, (zero)")
TRAP(fetch_page_fault, returning, "mv t3, ra; jalr zero; mv ra, t3")
TRAP(load_access_fault, denied, "li t4, 0x80600000; ld a4, (t4)")
TRAP(store_access_fault, denied, "li t4, 0x80600000; sd a4, (t4)")
/* The least that an LPMP fault can be: two megapages take turns in one entry. */
TRAP(pmp_refill, granting, "li t4, 0x80600000; ld a4, (t4); mv t4, a2; ld a4, (t4)")

KERNEL(interrupt, 0, 64) {
    enum { STATUS_MIE = 8 };
    csr_write(mtvec, clear_interrupt);
    csr_set(mie, INTERRUPT_SUPERVISOR_SOFTWARE);
    csr_set(mstatus, STATUS_MIE);
    while (count--) {
        csr_set(mip, INTERRUPT_SUPERVISOR_SOFTWARE);
        __asm__ volatile("nop; nop; nop; nop" ::: "t5", "t6");
    }
    csr_clear(mstatus, STATUS_MIE);
}

#define EACH_REGISTER(op)                                                                          \
    ".irp n, 1,3,4,8,9,10,11,16,17,18,19,20,21,22,23,24,25,26,27;" op ";.endr;"
LOOP(save_and_restore, 0, 64,
     EACH_REGISTER("sd x\\n, 8 * \\n(a2)") EACH_REGISTER("ld x\\n, 8 * \\n(a2)"))
