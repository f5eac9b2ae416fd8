/* Evicts the region that was loaded longest ago. */
#include "monitor/designs/coffer/policy.h"

static void enqueue(struct miss miss) {
    if (!miss.loaded)
        move_to_front(miss.list, miss.region);
}

const struct policy policy = {.miss = enqueue};
