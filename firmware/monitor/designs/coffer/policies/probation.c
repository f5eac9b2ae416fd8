/* Takes fewer faults, by keeping the regions that are in constant use. A policy sees no hits, but
 * such a region gives itself away by missing as soon as it is evicted. Only that, or a fetch, takes
 * a region to the front. Any other gets one of the last places that are loaded, and soon leaves. */
#include "monitor/core/plugin.h"
#include "monitor/designs/coffer/policy.h"

SETTING(places, 2, 1, 64, "How many of the loaded regions are on probation");

/* Time is counted in misses. */
struct history {
    u64 now;
    const struct region *code; /* the last to miss on a fetch; only ever compared */
};

static void admit(struct miss miss) {
    /* With room to choose, code competes with data: a program and its libraries may need several
     * places, where lpmp.split has a fixed number. */
    struct region_list *list = lpmp_data_list(miss.enclave);
    if (miss.loaded || list->loaded < (miss.list == list ? 2 : 3))
        return move_to_front(miss.list, miss.region);

    struct history *history = lpmp_enclave_state(miss.enclave);
    const u64 *evicted_at = lpmp_region_state(miss.region), now = ++history->now;
    struct region *front = &list->ends, *place = front, *victim = front->next;
    for (unsigned behind = list->loaded - 1; behind > 0; behind--) {
        place = behind >= places ? victim : place;
        victim = victim->next;
    }
    *(u64 *)lpmp_region_state(victim) = now;

    if (miss.access == LPMP_FETCH || now - *evicted_at <= places)
        place = front;
    if (miss.access == LPMP_FETCH)
        history->code = miss.region;
    else if (place->next == history->code && place->next != victim)
        place = place->next; /* the code that runs is always in use */
    region_unlink(miss.region);
    region_link_after(place, miss.region);
    miss.region->list = list;
}

const struct policy policy = {
    .miss = admit,
    .region_state_size = sizeof(u64),
    .enclave_state_size = sizeof(struct history),
};
