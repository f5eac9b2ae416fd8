/* An LPMP policy, for --set lpmp.policy=FILE. This one also loads the memory that follows a miss.
 * monitor/designs/coffer/policy.h has the interface. */
#include "monitor/designs/coffer/policy.h"
#include "monitor/core/plugin.h"

SETTING(ahead, 1, 0, 16, "How many of the following megapages to prefetch");
COUNTER(prefetches, "policy.prefetches");

static void on_miss(struct miss miss) {
    move_to_front(miss.list, miss.region);
    for (u64 step = ahead; step > 0 && miss.access != LPMP_FETCH; step--) {
        struct region *next = lpmp_region_at(miss, miss.address + step * MEGAPAGE_SIZE);
        lpmp_move_behind(miss.region, next);
        prefetches.value += next && next != miss.region;
    }
}

static enum lpmp_fence at_switch(struct lpmp_switch change) { return LPMP_FENCE_ALL; }

const struct policy policy = {.miss = on_miss, .fence_at_switch = at_switch};
