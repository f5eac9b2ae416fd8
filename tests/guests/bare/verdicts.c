/* How long a grant and a denial outlive the PMP entry that they came from. */
#include "bare.h"

void test(void) {
    map_pages(101);
    protect(FRAMES, PAGE_SIZE, ALLOW);
    report("granted", load(VIRTUAL));
    protect(FRAMES, PAGE_SIZE, 0);
    report("after_closing", load(VIRTUAL));
    fence_page(VIRTUAL + PAGE_SIZE);
    report("after_fencing_another_page", load(VIRTUAL));
    fence_page(VIRTUAL);
    report("after_fencing_it", load(VIRTUAL));
    protect(FRAMES, PAGE_SIZE, ALLOW);
    report("after_opening", load(VIRTUAL));
    for (u64 page = 1; page <= 100; page++)
        load(VIRTUAL + page * PAGE_SIZE);
    report("after_eviction", load(VIRTUAL));
    fence_all_pages();
    report("after_fencing_all", load(VIRTUAL));
}
