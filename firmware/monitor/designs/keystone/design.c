/* Keystone: each enclave is one fixed, contiguous region. The host sees all memory except the
 * monitor and those regions, so each live enclave takes PMP entries out of the host's view.
 * With keystone.host_lpmp, that view is loaded on demand and has no such limit. */
#include "monitor/core/design.h"

#include "monitor/core/harts.h"
#include "monitor/core/host_view.h"
#include "monitor/core/log.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "teesim/marks.h"

static u64 region_size;
static bool on_demand;
static u64 *handed_out; /* of each enclave's region, by its id */
static struct enclave *live[PMP_MAX_ENTRIES];
static unsigned live_count;
static struct pmp_image host_view;

static struct span region_of(const struct enclave *enclave) {
    return (struct span){enclave->pinned.base, region_size};
}

/* The monitor takes the first entry, and the host's catch-all the last. */
static bool build_host_view(void) {
    pmp_clear(&host_view);
    bool fits = pmp_add(&host_view, (struct span){MONITOR_BASE, HOST_BASE - MONITOR_BASE}, PMP_DENY,
                        true, pmp_entries - 1);
    for (unsigned index = 0; index < live_count; index++)
        fits &= pmp_add(&host_view, region_of(live[index]), PMP_DENY, true, pmp_entries - 1);
    pmp_add(&host_view, PMP_EVERYTHING, PMP_ALLOW, true, pmp_entries);
    return fits;
}

static void init(void) {
    region_size = setting("memory.region");
    handed_out = allocate_table(MAX_ENCLAVES + 1, sizeof *handed_out);
    on_demand = setting_is_on("keystone.host_lpmp");
    if (on_demand)
        return host_view_init(true);
    mark_free_memory(POOL_BASE, pool.capacity * pool.chunk_size, MARK_HOST);
    build_host_view();
}

static void enter(struct enclave *enclave) { pmp_load_only(region_of(enclave)); }

static void leave(void) {
    if (on_demand)
        host_view_load();
    else
        pmp_load(&host_view);
}

/* Returns once every hart has the new view. */
static void publish_host_view(void) { harts_request(harts_online(), REQUEST_PROTECTION); }

static void revoke(struct enclave *enclave) {
    if (on_demand)
        return;
    pool_release(enclave); /* before the host can touch it */
    for (unsigned index = 0; index < live_count; index++)
        if (live[index] == enclave)
            live[index] = live[--live_count];
    build_host_view();
    publish_host_view();
}

static bool take_entries(struct enclave *enclave) {
    live[live_count++] = enclave;
    if (!build_host_view()) {
        revoke(enclave);
        log_unsupported("keystone has PMP entries for only %lu enclaves, with pmp.entries=%lu; "
                        "keystone.host_lpmp lifts the limit",
                        (u64)live_count, (u64)pmp_entries);
        return false;
    }
    publish_host_view();
    return true;
}

static bool create(struct enclave *enclave) {
    for (u64 size = pool.pinned_size; size < region_size; size += pool.chunk_size) {
        if (pool_next_lies_apart()) {
            log_unsupported(
                "keystone needs %lu contiguous MiB, which memory.fragmentation breaks up",
                region_size >> 20);
            return false;
        }
    }
    if (!pool_claim_first(enclave, region_size))
        return false;
    handed_out[enclave->id] = enclave->pinned.size;
    if (!on_demand)
        return take_entries(enclave);
    host_view_forget();
    return true;
}

static u64 grant(struct enclave *enclave) {
    u64 offset = handed_out[enclave->id];
    if (offset == region_size)
        return 0;
    handed_out[enclave->id] += pool.chunk_size;
    return enclave->pinned.base + offset;
}

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = grant,
    .revoke = revoke,
    .fewest_pmp_entries = 3, /* the monitor, one enclave and the host */
};
