/* The monitor's half. The hardware reads the pool's own table of owners, so scattered chunks take
 * no PMP entries and no faults. PMP only guards what lies outside the pool. */
#include "csrs.h"
#include "monitor/core/plugin.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"

COUNTER(switches, "table.switches");

#define POOL chunk_span(0, pool.capacity)

static struct pmp_image host_view;

static void init(void) {
    pmp_clear(&host_view);
    struct span monitor = {MONITOR_BASE, HOST_BASE - MONITOR_BASE}, timers = {CLINT_BASE, 1 << 20};
    pmp_add(&host_view, monitor, PMP_DENY, true, pmp_entries);
    pmp_add(&host_view, timers, PMP_DENY, true, pmp_entries);
    pmp_add(&host_view, PMP_EVERYTHING, PMP_ALLOW, true, pmp_entries);
}

static void init_hart(void) {
    csr_write(CSR_TABLE, (u64)pool.owners);
    csr_write(CSR_BASE, POOL.base);
    csr_write(CSR_SIZE, POOL.size);
    csr_write(CSR_SHIFT, pool.chunk_shift);
}

static bool create(struct enclave *enclave) { return pool_claim_first(enclave, pool.pinned_size); }

static void enter(struct enclave *enclave) {
    switches.value++;
    csr_write(CSR_DOMAIN, enclave->id);
    pmp_load_only(POOL);
}

static void leave(void) {
    csr_write(CSR_DOMAIN, OWNER_HOST);
    pmp_load(&host_view);
}

/* The hardware keeps denials too, and may have one for this chunk from before. */
static u64 grant(struct enclave *enclave) {
    u64 address = pool_claim_next(enclave);
    fence_all_pages();
    return address;
}

/* The core has changed the table, and fences the harts of both owners. */
static void nothing_to_do(struct enclave *enclave, u64 chunk) {}

const struct design design = {
    .init = init,
    .init_hart = init_hart,
    .create = create,
    .enter = enter,
    .leave = leave,
    .grant = grant,
    .gain = nothing_to_do,
    .lose = nothing_to_do,
    .fewest_pmp_entries = 3,
};
