/* HyperEnclave: the monitor is a hypervisor, and page tables that it alone keeps do the isolating.
 */
#include "common/linux.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/pool.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"

struct secs controls[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

static void init(void) {
    simulation_init();
    memory_init();
    keys_init();
}

static bool create(struct enclave *enclave) { return pool_claim_first(enclave, pool.pinned_size); }

/* The binding switches the tables. */
static void enter(struct enclave *) {}
static void leave(void) {}

static bool update(struct enclave *) { return true; }
static bool may_end_pool_at(u64) { return false; }

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = pool_claim_next,
    .revoke = memory_end,
    .keeps_tlb = keeps_tlb,
    .update = update,
    .may_end_pool_at = may_end_pool_at,
};

/* System calls and page faults never leave the enclave and the monitor. */
static void serve_enclave_exception(const struct enclave *enclave, struct fault fault) {
    if (fault.cause == CAUSE_AUTHENTICATION)
        enclave_fail_authentication(fault.address);
    else if (ACCESS_FAULTS >> fault.cause & 1)
        monitor_access_fault(fault);
    else if (!enclave->user_mode)
        context_pass_on(fault);
    else if (fault.cause == CAUSE_USER_ECALL || PAGE_FAULTS >> fault.cause & 1)
        monitor_user_trap(fault);
    else
        exit_for_exception(fault);
}

/* The built-in host hears of an interrupt at the enclave's next stop. Linux has to at once. */
static void yield_to_host(void) {
    struct hart *hart = this_hart();
    if (has_delegated && hart->enclave && (host_is_called() || context_host_is_interrupted())) {
        hart->pause_at = 0;
        monitor_tick();
    }
}

void serve_ipi(void) {
    monitor_ipi();
    yield_to_host();
}

void serve_exception(struct fault fault) {
    struct hart *hart = this_hart();
    if (fault.cause == CAUSE_VIRTUAL_INSTRUCTION)
        fault.cause = CAUSE_ILLEGAL_INSTRUCTION;
    bool names_monitor = hart->frame.a[7] == SBI_ENCLAVE;
    bool by_ecall =
        fault.cause == CAUSE_GUEST_ECALL || (fault.cause == CAUSE_USER_ECALL && names_monitor);
    if (by_ecall || (fault.cause == CAUSE_ILLEGAL_INSTRUCTION &&
                     fault.address == EDGE_INSTRUCTION && names_monitor)) {
        hart->frame.pc += 4;
        by_ecall ? serve_supervisor_call() : serve_program_call();
        deliver_pending();
        yield_to_host();
    } else if (is_guest_fault(fault.cause)) {
        serve_guest_fault(fault);
    } else if (hart->enclave) {
        serve_enclave_exception(hart->enclave, fault);
    } else if (!(has_delegated && fault.cause == CAUSE_ILLEGAL_INSTRUCTION && open_counters())) {
        context_pass_on(fault);
    }
}
