/* SERVAS: an enclave is part of a process, on page tables that the host keeps as it likes. RVAS's
 * tweaks alone guard its memory, so a switch leaves PMP and the TLB as they are. */
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"
#include "monitor/machine/machine.h"
#include "teesim/marks.h"

#define CLINT_SIZE 0x100000

static void init(void) {
    if (!csr_keeps_bits(RVAS_MACHINE_RANGE + RVAS_SIZE)) {
        log_unsupported("servas needs RVAS; set rvas.enabled=true");
        log_and_power_off(0);
    }
    mark_tweaked();
    mark_free_memory(POOL_BASE, pool.capacity * pool.chunk_size, MARK_HOST);
    images_init();
    swapping_init();
    traps_init();
}

static void init_hart(void) {
    struct pmp_image view;
    pmp_clear(&view);
    pmp_add(&view, (struct span){MONITOR_BASE, HOST_BASE - MONITOR_BASE}, PMP_DENY, true,
            pmp_entries);
    pmp_add(&view, (struct span){CLINT_BASE, CLINT_SIZE}, PMP_DENY, true, pmp_entries);
    pmp_add(&view, PMP_EVERYTHING, PMP_ALLOW, true, pmp_entries);
    pmp_load(&view);
    csr_write(RVAS_MACHINE_RANGE + RVAS_BASE, RUNTIME_BASE);
}

static bool create(struct enclave *enclave) {
    switches_begin(enclave);
    paused_begin(enclave);
    traps_begin(enclave);
    return pool_claim_first(enclave, pool.pinned_size);
}

static bool keeps_tlb(struct enclave *, bool) { return true; }

static bool update(struct enclave *) { return true; }

static unsigned segments(void) { return OFFERS_SECRETS; }

/* Nothing is left that opens to a tweak of the enclave's, and the host can use it again. */
static void scrub(u64 address, u64 size) { tweaked_zero(normal(address), size); }

static const struct hosting hosting = {
    .load = load_image,
    .call = serve_own_call,
    .trap = serve_trap,
    .host_traps = 1 << CAUSE_ILLEGAL_INSTRUCTION,
    .copy = copy_virtual,
    .scrub = scrub,
    .save_registers = save_registers,
    .load_registers = load_registers,
};

const struct design design = {
    .init = init,
    .init_hart = init_hart,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = pool_claim_next,
    .revoke = paused_end,
    .keeps_tlb = keeps_tlb,
    .update = update,
    .segments = segments,
    .hosting = &hosting,
    .fewest_pmp_entries = 3,
};
