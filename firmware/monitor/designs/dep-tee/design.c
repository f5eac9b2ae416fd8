/* Dep-TEE: the whole pool is one PMP region. In it, user-mode enclaves are kept apart by page
 * tables that the monitor builds, and again by an SPMP context each. Without SPMP, only by the
 * former. */
#include "monitor/core/design.h"

#include "common/settings.h"
#include "monitor/core/host_view.h"
#include "monitor/core/pool.h"
#include "monitor/core/protection/contiguous.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/log.h"
#include "monitor/machine/entries.h"

#define SPMPSWITCH 0x19f
#define SPMPCFG0 0x1a0
#define SPMPADDR0 0x1b0

static unsigned spmp_entries;
/* By id. An entry for user mode is written as PMP's is. */
static struct pmp_image contexts[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));
static const struct pmp_image no_entries;

static void init(void) {
    spmp_entries = settings.spmp.entries;
    if (spmp_entries && settings.spmp.variant != SPMP_VARIANT_NANHU) {
        log_unsupported("dep-tee needs SPMP together with paging, where Sspmp does not apply; set "
                        "spmp.variant=nanhu");
        log_and_power_off(0);
    }
    contiguous_init();
    host_view_init(false);
}

static void load_configs(const struct pmp_image *image) {
    WRITE_CONFIGS(image, spmp_entries, SPMPCFG0)
}

static void load_context(const struct enclave *enclave) {
    WRITE_ADDRESSES(&contexts[enclave->id], SPMPADDR0)
    load_configs(&contexts[enclave->id]);
}

/* As the authors' monitor does at a switch: every entry, with a fence for each. */
static void rewrite_entries(const struct pmp_image *image) {
    for (unsigned entry = 0; entry < spmp_entries; entry++) {
        WRITE_ENTRY(SPMPCFG0, SPMPADDR0, entry, entry < image->used ? image->addresses[entry] : 0,
                    ((const u8 *)image->configs)[entry])
        fence_all_pages();
    }
}

static bool switches_as_published(void) {
    return settings.dep_tee.context_switch == DEP_TEE_CONTEXT_SWITCH_PUBLISHED;
}

static bool update(struct enclave *enclave) {
    if (enclave->buffer.size && enclave->marshalling.size && pmp_entries < 4) {
        log_unsupported("dep-tee needs 4 PMP entries for an enclave with a buffer and OCALLs");
        return false;
    }
    if (!spmp_entries)
        return true;
    if (!contiguous_view(enclave, &contexts[enclave->id], spmp_entries)) {
        log_unsupported(
            "enclave %lu has no SPMP entry left, with spmp.entries=%lu; its region, each "
            "buffer and each segment take one",
            (u64)enclave->id, (u64)spmp_entries);
        return false;
    }
    if (enclave == this_hart()->enclave)
        load_context(enclave);
    return true;
}

static void change_rights(const struct member *member) {
    struct pmp_image *context = &contexts[member->enclave->id];
    ((u8 *)context->configs)[member->entry] = PMP_NAPOT | member->rights;
    if (member->enclave == this_hart()->enclave)
        load_configs(context);
}

static bool create(struct enclave *enclave) {
    return runs_in_user_mode("dep-tee", enclave) &&
           contiguous_create("dep-tee", enclave, pool_claim_first) && update(enclave);
}

static void enter(struct enclave *enclave) {
    struct pmp_image view;
    pmp_clear(&view);
    pmp_add(&view, chunk_span(0, pool.chunks), PMP_ALLOW, true, pmp_entries);
    add_buffers(enclave, &view, pmp_entries);
    pmp_load(&view);
    if (spmp_entries) {
        load_configs(&no_entries); /* if the host has set an entry's S bit, its address is locked */
        if (switches_as_published())
            rewrite_entries(&contexts[enclave->id]);
        else
            load_context(enclave);
        csr_write(SPMPSWITCH, 1);
    }
}

static void leave(void) {
    if (spmp_entries)
        csr_write(SPMPSWITCH, 0);
    if (switches_as_published() && this_hart()->enclave)
        rewrite_entries(&no_entries);
    host_view_load();
}

static unsigned segments(void) { return (spmp_entries ? OFFERS_SEGMENTS : 0) | OFFERS_REMAPPING; }

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = contiguous_grant,
    .update = update,
    .segments = segments,
    .change_rights = change_rights,
    .fewest_pmp_entries = 3, /* a pool that is not NAPOT, and a buffer */
};
