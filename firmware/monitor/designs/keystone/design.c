/* Keystone: each enclave is one fixed, contiguous region. The host sees all memory except the
 * monitor and those regions, so each live enclave takes PMP entries out of the host's view. So does
 * each segment, as in Elasticlave. With keystone.host_lpmp, that view is loaded on demand and has
 * no such limit. */
#include "monitor/core/design.h"

#include "common/settings.h"
#include "monitor/core/host_view.h"
#include "monitor/core/pool.h"
#include "monitor/core/protection/closed_regions.h"
#include "monitor/core/protection/contiguous.h"
#include "monitor/core/support/log.h"

static bool on_demand;

static void init(void) {
    contiguous_init();
    on_demand = settings.keystone.host_lpmp;
    if (on_demand)
        host_view_init(true);
    else
        closed_regions_init(0);
}

static void leave(void) {
    if (on_demand)
        host_view_load();
    else
        closed_regions_load();
}

static bool hide(struct span region, const char *counted) {
    if (on_demand)
        host_view_forget();
    if (on_demand || close_region(region))
        return true;
    log_unsupported("keystone has PMP entries for only %lu %s, with pmp.entries=%lu; "
                    "keystone.host_lpmp lifts the limit",
                    closed_regions_count(), counted, (u64)pmp_entries);
    return false;
}

static void reveal(struct span region) {
    if (!on_demand)
        open_region(region);
}

static bool create(struct enclave *enclave) {
    return contiguous_create("keystone", enclave, pool_claim_first) &&
           hide(region_of(enclave), "enclaves");
}

static void revoke(struct enclave *enclave) {
    pool_release(enclave); /* before the host can touch it */
    reveal(region_of(enclave));
}

static bool add_segment(struct span span) { return hide(span, "enclaves and segments"); }

static unsigned segments(void) { return OFFERS_SEGMENTS | OFFERS_REMAPPING; }

const struct design design = {
    .init = init,
    .create = create,
    .enter = contiguous_enter,
    .leave = leave,
    .grant = contiguous_grant,
    .revoke = revoke,
    .update = contiguous_update,
    .segments = segments,
    .add_segment = add_segment,
    .remove_segment = reveal,
    .fewest_pmp_entries = 3, /* the monitor, one enclave and the host */
};
