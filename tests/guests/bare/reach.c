/* Twenty rounds over PAGES pages that lie STRIDE apart. A stride of 2 MiB makes them megapages. */
#include "bare.h"

#ifndef PAGES
#define PAGES 1
#define STRIDE (4 * PAGE_SIZE)
#endif

void test(void) {
    u64 *root = new_table();
    for (u64 page = 0; page < PAGES; page++)
        map(root, VIRTUAL + page * STRIDE, FRAMES, STRIDE == MEGAPAGE_SIZE ? STRIDE : PAGE_SIZE);
    use_tables(root, 0);
    for (u64 turn = 0; turn < 20UL * PAGES; turn++)
        load(VIRTUAL + turn % PAGES * STRIDE);
}
