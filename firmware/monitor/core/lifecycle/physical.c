/* The hosting of a design that gives none: enclaves run beside the host, and name their memory by
 * physical address. */
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/calls/calls.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/user_mode.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/rights.h"

static bool load(struct enclave *enclave, struct span runtime) {
    memcpy((void *)enclave->pinned.base, (const void *)runtime.base, runtime.size);
    measure_runtime(enclave, runtime.size);
    return true;
}

static void trap(struct fault fault) {
    if (!this_hart()->enclave)
        context_pass_on(fault);
    else if (fault.cause == CAUSE_AUTHENTICATION)
        enclave_fail_authentication(fault.address);
    else
        monitor_user_trap(fault);
}

static void interrupt(struct hart *hart) {
    reflect(&hart->thread->upcall, &hart->frame, CAUSE_INTERRUPT, 0);
}

static bool copy(struct named to, struct named from, u64 size) {
    memcpy((void *)to.address, (const void *)from.address, size);
    return true;
}

const struct hosting physical_hosting = {
    .call = serve_call,
    .trap = trap,
    .load = load,
    .copy = copy,
    .scrub = zero_pages,
    .is_physical = true,
    .may_use = may_use_frames,
    .map_runtime = user_mode_init,
    .map_segment = member_map,
    .interrupt = interrupt,
};
