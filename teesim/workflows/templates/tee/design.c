/* A design, for --tee FOLDER. This one gives each enclave one region, which a pair of registers
 * bounds. monitor/core/design.h has the interface. */
#include "csrs.h"
#include "monitor/core/host_view.h"
#include "monitor/core/plugin.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"

SETTING(region_chunks, 128, 2, 16384, "The size of each enclave");
COUNTER(entries, "bounds.entries");

static u64 handed_out[MAX_ENCLAVES + 1]; /* bytes of each enclave's region, by its id */

static u64 region_size(void) { return align_up(region_chunks * pool.chunk_size, pool.pinned_size); }

static void set_bounds(struct span span) {
    csr_write(CSR_BASE, span.base);
    csr_write(CSR_SIZE, span.size);
}

/* The core keeps the host to its own memory, with PMP. */
static void init(void) { host_view_init(false); }

static bool create(struct enclave *enclave) {
    handed_out[enclave->id] = pool.pinned_size;
    return pool_claim_first(enclave, region_size());
}

static void enter(struct enclave *enclave) {
    entries.value++;
    pmp_load_only(PMP_EVERYTHING);
    set_bounds((struct span){enclave->pinned.base, region_size()});
}

static void leave(void) {
    host_view_load();
    set_bounds(PMP_EVERYTHING);
}

static u64 grant(struct enclave *enclave) {
    u64 offset = handed_out[enclave->id];
    if (offset == region_size())
        return 0;
    handed_out[enclave->id] += pool.chunk_size;
    return enclave->pinned.base + offset;
}

const struct design design = {
    .init = init,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = grant,
    .fewest_pmp_entries = 3,
};
