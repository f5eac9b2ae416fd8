/* A guest's shared half. As in the paper, the host edits its tables directly, and nothing then
 * keeps an entry from leading into the pool. Validated, the monitor keeps them. */
#include "common/settings.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/zion/zion.h"
#include "teesim/marks.h"

#define MODE_SHIFT 60
#define READ_AND_WRITE (PROT_READ | PROT_WRITE)

COUNTER(edits, "zion.validated_edits");

static bool validated;

void sharing_init(void) { validated = settings.zion.shared_table == ZION_SHARED_TABLE_VALIDATED; }

static void lend_hosts_ram(const struct enclave *enclave) {
    mark_loan(HOST_BASE, POOL_BASE - HOST_BASE, enclave->id, READ_AND_WRITE);
}

static u64 *shared_entry(const struct enclave *enclave) {
    return stage2_root_entry(guests[enclave->id].root, GUEST_SHARED);
}

static void fence_vcpus(const struct enclave *enclave) {
    harts_request(enclave->harts, REQUEST_TLB | REQUEST_FOR_ENCLAVE);
}

long share_table(const struct enclave *enclave, u64 table) {
    if (validated)
        return SBI_NOT_SUPPORTED;
    if (table % PAGE_SIZE || !below_pool((struct span){table, PAGE_SIZE}))
        return SBI_INVALID_ADDRESS;
    if (*shared_entry(enclave))
        return SBI_ALREADY_AVAILABLE;
    lend_hosts_ram(enclave);
    *shared_entry(enclave) = stage2_table_entry(table);
    return SBI_OK;
}

long map_shared(const struct enclave *enclave, u64 page, u64 frame) {
    struct guest *guest = &guests[enclave->id];
    if (!validated)
        return SBI_NOT_SUPPORTED;
    if ((page | frame) % PAGE_SIZE || !is_shared(page) ||
        (frame && !below_pool((struct span){frame, PAGE_SIZE})))
        return SBI_INVALID_ADDRESS;
    if (!*shared_entry(enclave))
        lend_hosts_ram(enclave);
    u64 *entry = stage2_entry(guest->root, page, &guest->hosts_pages.source);
    if (!entry)
        return SBI_INVALID_STATE;
    bool replaces = *entry;
    *entry = frame ? stage2_leaf(frame, READ_AND_WRITE) : 0;
    if (replaces)
        fence_vcpus(enclave);
    edits.value++;
    return SBI_OK;
}

/* The host's table may have three to five levels. None of them may lie outside its own RAM. */
long follow_host(const struct enclave *enclave, u64 page) {
    enum { SV39 = SATP_SV39 >> MODE_SHIFT, SV57 = SV39 + 2 };
    u64 hgatp = csr_read(hgatp), mode = hgatp >> MODE_SHIFT;
    u64 entry = stage2_table_entry(hgatp % (1UL << VMID_SHIFT) * PAGE_SIZE);
    if (mode < SV39 || mode > SV57 || !is_shared(page))
        return SBI_INVALID_PARAMETER;
    for (unsigned shift = TOP_LEVEL_SHIFT + (mode - SV39) * LEVEL_BITS;
         1UL << shift >= (validated ? PAGE_SIZE : GUEST_SHARED_SIZE); shift -= LEVEL_BITS) {
        if (entry & PTE_LEAF || !below_pool((struct span){pte_target(entry), PAGE_SIZE}))
            return SBI_INVALID_ADDRESS;
        entry = *(const volatile u64 *)pte_address(pte_target(entry), page, shift);
    }
    return validated ? map_shared(enclave, page, pte_target(entry))
                     : share_table(enclave, pte_target(entry));
}
