/* Penglai-PMP: user-mode enclaves, packed into pools. A pool is the aligned penglai.pool bytes
 * around an enclave, or the enclave itself if that is larger, and takes a PMP entry out of the
 * host's view. While an enclave runs, PMP is narrowed to it. */
#include "monitor/core/design.h"

#include "common/settings.h"
#include "monitor/core/pool.h"
#include "monitor/core/protection/closed_regions.h"
#include "monitor/core/protection/contiguous.h"
#include "monitor/core/support/log.h"

#define KERNEL_ENTRIES 1 /* which Penglai keeps to let the host's kernel load an enclave */

static u64 pool_size;

static void init(void) {
    contiguous_init();
    closed_regions_init(KERNEL_ENTRIES);
    pool_size = settings.penglai.pool;
}

static struct span pool_around(struct span span) {
    return span.size < pool_size ? (struct span){align_down(span.base, pool_size), pool_size}
                                 : span;
}

static bool hide(struct span span) {
    if (close_region(pool_around(span)))
        return true;
    log_unsupported("penglai has PMP entries for only %lu pools, with pmp.entries=%lu; a larger "
                    "penglai.pool holds more enclaves in each",
                    closed_regions_count(), (u64)pmp_entries);
    return false;
}

static void reveal(struct span span) { open_region(pool_around(span)); }

static bool create(struct enclave *enclave) {
    if (!is_power_of_two(region_size)) {
        log_unsupported("penglai needs a memory.region that is a power of two");
        return false;
    }
    return runs_in_user_mode("penglai", enclave) &&
           contiguous_create("penglai", enclave, pool_claim_lowest) && hide(region_of(enclave));
}

static void revoke(struct enclave *enclave) {
    pool_release(enclave); /* before the host can touch it */
    reveal(region_of(enclave));
}

static bool may_end_pool_at(u64 address) { return address % pool_size == 0; }

static unsigned segments(void) { return OFFERS_REMAPPING; }

const struct design design = {
    .init = init,
    .create = create,
    .enter = contiguous_enter,
    .leave = closed_regions_load,
    .grant = contiguous_grant,
    .revoke = revoke,
    .update = contiguous_update,
    .segments = segments,
    .add_segment = hide,
    .remove_segment = reveal,
    .may_end_pool_at = may_end_pool_at,
    .fewest_pmp_entries = 3 + KERNEL_ENTRIES, /* the monitor, one pool and the host */
};
