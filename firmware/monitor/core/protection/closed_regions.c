#include "monitor/core/protection/closed_regions.h"

#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "teesim/marks.h"

static struct closed {
    struct span region;
    u64 users;
} closed[PMP_MAX_ENTRIES];
static unsigned count, budget;
static struct pmp_image view;

/* The monitor takes the first entry, and the host's catch-all the last. */
static bool build_view(void) {
    pmp_clear(&view);
    bool fits = pmp_add(&view, (struct span){MONITOR_BASE, HOST_BASE - MONITOR_BASE}, PMP_DENY,
                        true, budget);
    for (unsigned index = 0; index < count; index++)
        fits &= pmp_add(&view, closed[index].region, PMP_DENY, true, budget);
    pmp_add(&view, PMP_EVERYTHING, PMP_ALLOW, true, pmp_entries);
    return fits;
}

void closed_regions_init(unsigned reserved_entries) {
    mark_free_memory(POOL_BASE, pool.capacity * pool.chunk_size, MARK_HOST);
    budget = pmp_entries - 1 - reserved_entries;
    build_view();
}

void closed_regions_load(void) { pmp_load(&view); }

u64 closed_regions_count(void) { return count; }

static struct closed *find(struct span region) {
    for (unsigned index = 0; index < count; index++)
        if (closed[index].region.base == region.base)
            return &closed[index];
    return NULL;
}

bool close_region(struct span region) {
    struct closed *known = find(region);
    if (known) {
        known->users++;
        return true;
    }
    closed[count++] = (struct closed){region, 1};
    if (!build_view()) {
        count--;
        build_view();
        return false;
    }
    harts_request(harts_online(), REQUEST_PROTECTION);
    return true;
}

void open_region(struct span region) {
    struct closed *known = find(region);
    if (--known->users)
        return;
    *known = closed[--count];
    build_view();
    harts_request(harts_online(), REQUEST_PROTECTION);
}
