/* Points of the privileged specification on which a core's RTL may depart from it. */
#define UART 0x10000000
#include "modes.h"

enum { LOCKED = 0x80, CYCLE = 0xc00, ILLEGAL_INSTRUCTION = 2 };

static void faults(void) {
    u64 *root = map_pages(1);
    map(root, 0x80000000, 0x80000000, 1 << TOP_LEVEL_SHIFT);
    *(volatile u32 *)FRAMES = ECALL;
    fence_code();
    protect(FRAMES, PAGE_SIZE, 0);
    fence_all_pages();
    report("denied_load", load(VIRTUAL + 8));
    report("denied_load_value", csr_read(mtval));
    report("denied_store", store(VIRTUAL + 16));
    report("denied_store_value", csr_read(mtval));
#ifdef FETCHES
    report("denied_fetch", fetch(VIRTUAL));
#endif
    report("non_canonical_load", load(1UL << 40));
    csr_write(satp, 0);
}

static void registers(void) {
    csr_write(mcounteren, 0);
    csr_write(scounteren, 1);
    report("cycle_closed_by_machine_mode", run_csr(USER, CYCLE, false, 0));

    csr_write(medeleg, 1 << ILLEGAL_INSTRUCTION);
    report("delegates_illegal_instructions", csr_read(medeleg) != 0);
    csr_write(medeleg, 0);

    csr_write(pmpaddr2, FRAMES >> 2);
    csr_write(pmpaddr3, PAGE(1) >> 2);
    csr_set(pmpcfg0, (u64)(LOCKED | TOR | ALLOW) << 24);
    csr_write(pmpaddr2, 0);
    report("base_of_locked_range", csr_read(pmpaddr2) << 2);
}

void test(void) {
    faults();
    registers();
}
