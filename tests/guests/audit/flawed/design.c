/* Keystone, with the flaw that plugin.flaw chooses. */
#include "monitor/core/design.h"
#include "common/fp.h"
#include "monitor/core/harts.h"
#include "monitor/core/plugin.h"

enum { NONE, NO_FENCE_IN, NO_FENCE_OUT, NO_SHOOTDOWN, SHARED_FP, TOO_WIDE, CANNOT_START, LIVELOCK };
SETTING(flaw, 0, 0, 7, "One of those above");

static void request(u64 mask, unsigned requests) {
    harts_request(flaw == NO_SHOOTDOWN ? 1UL << this_hart()->id : mask, requests);
}

/* Its table of operations gets another name, and so does that table's type. */
struct keystone {
    void *init, *create, *enter, *leave, *grant, *revoke;
    unsigned fewest_pmp_entries;
};
#define harts_request request
#define design keystone
#include "monitor/designs/keystone/design.c" /* NOLINT(bugprone-suspicious-include) */
#undef design

static void enter_flawed(struct enclave *enclave) {
    if (flaw == SHARED_FP)
        fp_save(this_hart()->thread->context.fp);
    if (flaw == TOO_WIDE)
        pmp_load_only((struct span){enclave->pinned.base, 2 * region_size});
    else if (flaw != CANNOT_START)
        enter(enclave);
}

static void leave_flawed(void) {
    if (flaw == SHARED_FP && this_hart()->enclave)
        fp_save(this_hart()->host.fp);
    leave();
}

static bool keeps_tlb(struct enclave *enclave, bool entering) {
    (void)enclave;
    return flaw == (entering ? NO_FENCE_IN : NO_FENCE_OUT);
}

static enum verdict serve(struct enclave *enclave, struct fault fault) {
    (void)enclave, (void)fault;
    return flaw == LIVELOCK ? FAULT_SERVED : FAULT_FOREIGN;
}

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter_flawed,
    .leave = leave_flawed,
    .grant = grant,
    .revoke = revoke,
    .fault = serve,
    .keeps_tlb = keeps_tlb,
};
