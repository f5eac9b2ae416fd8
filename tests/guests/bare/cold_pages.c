/* Touches 24 cold pages, three times over. */
#include "bare.h"

void test(void) {
    map_pages(24);
    for (u64 touch = 0; touch < 3 * 24; touch++)
        load(VIRTUAL + touch % 24 * PAGE_SIZE);
}
