/* PMP's rules, with every change fenced, so that any RISC-V core gives the same answers. */
#include "bare.h"

void test(void) {
    protect(FRAMES, PAGE_SIZE, 0);
    report("first_match_load", load(FRAMES));
    report("first_match_store", store(FRAMES));
    report("first_match_fetch", fetch(FRAMES));
    report("beside", load(FRAMES + PAGE_SIZE));

    *(volatile u16 *)(FRAMES + PAGE_SIZE - 2) = 0x73; /* an ecall, whose other half is zero */
    *(volatile u16 *)(FRAMES - 2) = 0x73;
    fence_code();
    report("fetch_into_a_closed_region", fetch(FRAMES - 2));
    protect(FRAMES, PAGE_SIZE, ALLOW);
    report("fetch_across_two_regions", fetch(FRAMES + PAGE_SIZE - 2));

    csr_write(pmpaddr0, FRAMES >> 2);
    csr_write(pmpcfg0, (ALLOW | NAPOT) << 8 | ALLOW | NA4);
    report("half_covered", load(FRAMES));

    u64 *root = map_pages(2);
    fence_all_pages();
    report("half_covered_paged", load(VIRTUAL));
    report("rest_of_that_page", load(VIRTUAL + 8));
    report("unmapped", load(VIRTUAL + 2 * PAGE_SIZE));
    report("not_canonical", load(VIRTUAL | 1UL << 40));

    protect((u64)root, PAGE_SIZE, 0);
    fence_all_pages();
    report("denied_walk_for_store", store(VIRTUAL));
    report("trap_value_is_virtual", csr_read(mtval) == VIRTUAL);

    csr_write(satp, 0);
    csr_write(pmpaddr0, FRAMES >> 2);
    csr_write(pmpaddr1, (FRAMES + 3 * PAGE_SIZE) >> 2);
    csr_write(pmpcfg0, (1 | TOR) << 8);
    fence_all_pages();
    report("below_tor", load(FRAMES - 8));
    report("in_tor", load(FRAMES + 3 * PAGE_SIZE - 8));
    report("read_only", store(FRAMES));
    report("above_tor", load(FRAMES + 3 * PAGE_SIZE));
}
