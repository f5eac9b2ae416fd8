/* Which kinds of TLB entry go on granting what PMP has closed, with no fence. */
#include "bare.h"

void test(void) {
    u64 *root = map_pages(1);
    map(root, VIRTUAL + MEGAPAGE_SIZE, FRAMES, MEGAPAGE_SIZE);
    *(volatile u32 *)FRAMES = 0x73; /* ecall */
    fence_code();
    protect(FRAMES, MEGAPAGE_SIZE, ALLOW);
    load(VIRTUAL), load(VIRTUAL + MEGAPAGE_SIZE), fetch(VIRTUAL);

    protect(FRAMES, MEGAPAGE_SIZE, 0);
    report("small", load(VIRTUAL) == 0);
    report("superpage", load(VIRTUAL + MEGAPAGE_SIZE) == 0);
    report("code", fetch(VIRTUAL) == CAUSE_SUPERVISOR_ECALL);
}
