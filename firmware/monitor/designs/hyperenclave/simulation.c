/* hyperenclave.mode=sim: the same enclaves as in HU mode, with no protection. A switch leaves the
 * TLB alone, as a call within one process would. */
#include "common/settings.h"
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"
#include "teesim/marks.h"

static bool is_simulating;
static u64 remote_fences;

/* Since each hart last emptied its TLB at a switch. */
static struct {
    _Alignas(64) u64 remote_fences;
    const struct tcs *thread;
} seen[MAX_HARTS];

/* The boot blob is not measured, so a host that asks for this must get no keys. */
void simulation_init(void) {
    is_simulating = settings.hyperenclave.mode == HYPERENCLAVE_MODE_SIM;
    if (is_simulating && is_measuring())
        monitor_panic("hyperenclave.mode=sim has no keys; set runtime.verify=false");
    if (is_simulating)
        mark_unprotected();
}

/* A hart skips a fence that is for a domain which it is not running. */
void note_remote_fence(void) {
    if (is_simulating)
        __atomic_fetch_add(&remote_fences, 1, __ATOMIC_ACQ_REL);
}

bool keeps_tlb(struct enclave *, bool) {
    if (!is_simulating)
        return false;
    u64 hart = this_hart()->id, fences = __atomic_load_n(&remote_fences, __ATOMIC_ACQUIRE);
    struct tcs *thread = tcs_of(this_hart()->thread);
    bool keeps = seen[hart].remote_fences == fences && seen[hart].thread == thread &&
                 thread->hart_bit == 1U << hart;
    seen[hart].remote_fences = fences;
    seen[hart].thread = thread;
    thread->hart_bit = 1U << hart;
    return keeps;
}
