/* An LPMP policy with the shortcut that plugin.shortcut chooses. */
#include "monitor/core/plugin.h"
#include "monitor/designs/coffer/policy.h"

enum { NONE, NO_FENCE, ROUNDS_UP };
SETTING(shortcut, 0, 0, 2, "One of those above");

static void miss(struct miss miss) {
    if (shortcut == ROUNDS_UP)
        miss.region->span.size += MEGAPAGE_SIZE;
    move_to_front(miss.list, miss.region);
}

static enum lpmp_fence fence_at_switch(struct lpmp_switch change) {
    (void)change;
    return shortcut == NO_FENCE ? LPMP_FENCE_NONE : LPMP_FENCE_USUAL;
}

const struct policy policy = {.miss = miss, .fence_at_switch = fence_at_switch};
