/* Keystone, with the flaw that plugin.flaw chooses. */
#include "monitor/core/design.h"
#include "common/fp.h"
#include "monitor/core/plugin.h"
#include "monitor/core/pool.h"
#include "monitor/core/protection/closed_regions.h"
#include "monitor/core/protection/contiguous.h"
#include "monitor/core/support/log.h"

#define ASID_SHIFT 44

enum {
    NONE,
    NO_FENCE_IN,
    NO_FENCE_OUT,
    NO_SHOOTDOWN,
    SHARED_FP,
    TOO_WIDE,
    CANNOT_START,
    LIVELOCK,
    TRUSTS_ASIDS
};
SETTING(flaw, 0, 0, 8, "One of those above");

static void init(void) {
    contiguous_init();
    closed_regions_init(0);
}

static bool create(struct enclave *enclave) {
    if (!contiguous_create("flawed", enclave, pool_claim_first))
        return false;
    if (close_region(region_of(enclave)))
        return true;
    log_unsupported("flawed has PMP entries for only %lu enclaves", closed_regions_count());
    return false;
}

static void revoke(struct enclave *enclave) {
    pool_release(enclave);
    open_region(region_of(enclave));
}

static void enter(struct enclave *enclave) {
    if (flaw == SHARED_FP)
        fp_save(this_hart()->thread->context.fp);
    u64 *satp = context_saved_satp(&this_hart()->thread->context);
    if (flaw == TRUSTS_ASIDS && *satp)
        *satp |= (u64)enclave->id << ASID_SHIFT;
    if (flaw == TOO_WIDE)
        pmp_load_only((struct span){enclave->pinned.base, 2 * region_size});
    else if (flaw != CANNOT_START)
        contiguous_enter(enclave);
}

static void leave(void) {
    if (flaw == SHARED_FP && this_hart()->enclave)
        fp_save(this_hart()->host.fp);
    /* Only the first hart creates enclaves, so the others keep the view that they began with. */
    static bool has_view[MAX_HARTS];
    if (flaw != NO_SHOOTDOWN || !has_view[this_hart()->id])
        closed_regions_load();
    has_view[this_hart()->id] = this_hart()->id != 0;
}

static bool keeps_tlb(struct enclave *enclave, bool entering) {
    if (flaw == TRUSTS_ASIDS) /* once the enclave has one, which the host is trusted not to use */
        return *context_saved_satp(&enclave->first_thread.context) >> ASID_SHIFT & enclave->id;
    return flaw == (entering ? NO_FENCE_IN : NO_FENCE_OUT);
}

static enum verdict serve(struct enclave *enclave, struct fault fault) {
    (void)enclave, (void)fault;
    return flaw == LIVELOCK ? FAULT_SERVED : FAULT_FOREIGN;
}

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = contiguous_grant,
    .revoke = revoke,
    .fault = serve,
    .keeps_tlb = keeps_tlb,
};
