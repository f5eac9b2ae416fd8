/* COFFER: the host is one region like any other domain's, so the number of enclaves costs no PMP
 * entries, and LPMP lets an enclave own any number of scattered chunks. */
#include "monitor/core/design.h"

#include "monitor/core/host_view.h"
#include "monitor/core/pool.h"
#include "monitor/designs/coffer/lpmp.h"
#include "monitor/designs/coffer/regions.h"

static void init(void) {
    regions_init();
    lpmp_init();
    host_view_init(false);
}

static bool create(struct enclave *enclave) {
    regions_begin(enclave);
    return pool_claim_first(enclave, pool.pinned_size);
}

static u64 grant(struct enclave *enclave) {
    /* Another thread's fault must not find the chunk owned while it has its last owner's region. */
    enclave_lock(enclave);
    u64 address = pool_claim_next(enclave);
    if (address)
        regions_add(enclave, chunk_at(address));
    enclave_unlock(enclave);
    if (address) {
        lpmp_load(enclave);
        fence_all_pages(); /* the paper's freshness guarantee: no verdict outlives a list change */
    }
    return address;
}

const struct design design = {
    .init = init,
    .create = create,
    .enter = lpmp_load,
    .leave = host_view_load,
    .grant = grant,
    .mark_code = regions_mark_code,
    .gain = regions_add,
    .lose = regions_remove,
    .gain_device = regions_add_device,
    .fault = lpmp_fault,
    .keeps_tlb = lpmp_keeps_tlb,
    .fewest_pmp_entries = 3, /* the pinned region, and a chunk each of code and data */
};
