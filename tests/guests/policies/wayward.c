/* Uses every hook, well or badly as its settings say, and checks what it is told. */
#include "monitor/core/plugin.h"
#include "monitor/designs/coffer/policy.h"

enum { PROMOTE, PREFETCH, IGNORE, DEMOTE, UNLINK, SHRINK };
SETTING(order, 0, 0, 5, "What a miss does to its region");
SETTING(most, 64, 0, 64, "The quota of each list");
SETTING(fence, 0, 0, 9, "What a miss fences");
SETTING(eager, 0, 0, 1, "Whether a new chunk is loaded at once");

COUNTER(fetches, "wayward.fetches");
COUNTER(stores, "wayward.stores");
COUNTER(entries, "wayward.entries");
COUNTER(exits, "wayward.exits");
COUNTER(untruths, "wayward.untruths");

static u64 misses_in(struct region_list *list) {
    u64 sum = 0;
    lpmp_each_region(region, list) { sum += *(u64 *)lpmp_region_state(region); }
    return sum;
}

static void check(struct miss miss) {
    fetches.value += miss.access == LPMP_FETCH;
    stores.value += miss.access == LPMP_STORE;
    untruths.value += lpmp_region_at(miss, miss.address) != miss.region;
    untruths.value += lpmp_region_holding(miss.enclave, miss.enclave->pinned.base) != NULL;
    untruths.value += (miss.access == LPMP_FETCH) != (miss.address - miss.pc <= 2);
    ++*(u64 *)lpmp_region_state(miss.region);
    untruths.value +=
        ++*(u32 *)lpmp_enclave_state(miss.enclave) !=
        misses_in(lpmp_code_list(miss.enclave)) + misses_in(lpmp_data_list(miss.enclave));
}

static void reorder(struct miss miss) {
    if (order == PROMOTE)
        check(miss);
    if (order == PROMOTE || order == PREFETCH || order == SHRINK)
        move_to_front(miss.list, miss.region);
    if (order == PREFETCH && miss.access != LPMP_FETCH)
        lpmp_move_behind(miss.region, lpmp_region_at(miss, miss.address + MEGAPAGE_SIZE));
    if (order == DEMOTE)
        move_to_back(miss.list, miss.region);
    if (order == UNLINK)
        region_unlink(miss.region);
    if (order == SHRINK)
        miss.region->span.size = PAGE_SIZE;
}

static void gain(struct enclave *, struct region *region) {
    if (eager)
        move_to_front(region->list, region);
}

static struct lpmp_quota quota(struct enclave *) { return (struct lpmp_quota){min(most, 1), most}; }

static enum lpmp_fence fence_at_miss(struct miss) { return fence; }

static enum lpmp_fence fence_at_switch(struct lpmp_switch change) {
    (change.entering ? &entries : &exits)->value++;
    return LPMP_FENCE_USUAL;
}

const struct policy policy = {
    .miss = reorder,
    .gain = gain,
    .quota = quota,
    .fence_at_miss = fence_at_miss,
    .fence_at_switch = fence_at_switch,
    .region_state_size = sizeof(u64),
    .enclave_state_size = sizeof(u32),
};
