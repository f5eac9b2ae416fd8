/* SERVAS: an enclave is part of a process, on page tables that the host keeps as it likes. RVAS's
 * tweaks alone guard its memory, so a switch leaves PMP and the TLB as they are. */
#include "common/settings.h"
#include "monitor/core/pmp.h"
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
    mark_free_memory(POOL_BASE, settings.memory.pool, MARK_HOST);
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
    csr_write(RVAS_CHIP_END, HOST_BASE);
    csr_set(RVAS_CHIP_END, RVAS_NO_DMA);
}

/* The host has chosen its frames. */
static bool create(struct enclave *) { return true; }

static bool update(struct enclave *) { return true; }

static unsigned segments(void) { return OFFERS_SECRETS; }

static const struct hosting hosting = {
    .load = load_image,
    .call = serve_own_call,
    .trap = serve_trap,
    .host_traps = 1 << CAUSE_ILLEGAL_INSTRUCTION,
    .copy = copy_virtual,
};

const struct design design = {
    .init = init,
    .init_hart = init_hart,
    .create = create,
    .enter = enter,
    .leave = leave,
    .keeps_tlb = keeps_tlb,
    .update = update,
    .segments = segments,
    .hosting = &hosting,
    .metadata = &metadata_in_host,
    .leaves_memory_unscrubbed = true, /* no tweak is ever used again */
    .fewest_pmp_entries = 3,
};
