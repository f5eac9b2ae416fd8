/* A megapage that PMP covers evenly, and then one that it does not. */
#include "bare.h"

void test(void) {
    u64 *root = new_table();
    map(root, VIRTUAL, FRAMES, MEGAPAGE_SIZE);
    use_tables(root, 0);

    protect(FRAMES, MEGAPAGE_SIZE, ALLOW);
    load(VIRTUAL);
    protect(FRAMES, MEGAPAGE_SIZE, 0);
    report("untouched_part_of_whole", load(VIRTUAL + MEGAPAGE_SIZE / 2));

    protect(FRAMES + PAGE_SIZE, PAGE_SIZE, 0);
    fence_page(VIRTUAL + MEGAPAGE_SIZE - 1);
    report("open_piece", load(VIRTUAL));
    report("closed_piece", load(VIRTUAL + PAGE_SIZE));
    protect(FRAMES, MEGAPAGE_SIZE, 0);
    report("piece_held", load(VIRTUAL));
    report("piece_not_held", load(VIRTUAL + 2 * PAGE_SIZE));
    fence_page(VIRTUAL + 100 * MEGAPAGE_SIZE);
    report("after_fence_in_same_gib", load(VIRTUAL));
}
