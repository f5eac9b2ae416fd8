/* Second stages map each address to itself: for the host all that is its own, and for an enclave
 * what it has touched of its own. An HU enclave has none, but has the monitor in its first. */
#include "common/paging/stage2.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"
#include "teesim/virtio.h"

#define GIGAPAGE_SIZE (1UL << TOP_LEVEL_SHIFT)
#define ENTRIES (1U << LEVEL_BITS)
#define MONITOR ((struct span){MONITOR_BASE, HOST_BASE - MONITOR_BASE})

COUNTER(mapped, "hyperenclave.second_stage_faults");

/* In the pool, the monitor takes what its tables need, and keeps it. */
static struct span unused;
static u64 free_tables[2]; /* lists of pages, and of roots */
static u64 hosts_root;

u64 second_stage_of(const struct enclave *enclave) {
    return enclave ? secs_of(enclave)->second_stage : hosts_root;
}

static u64 ram_end(void) { return chunk_base(pool.capacity); }

static void free_table(u64 table, bool is_root) {
    *(u64 *)table = free_tables[is_root];
    free_tables[is_root] = table;
}

/* Roots come from the top, and so stay aligned. */
static u64 new_table(bool is_root) {
    u64 size = is_root ? STAGE2_ROOT_SIZE : PAGE_SIZE, table = free_tables[is_root];
    if (table) {
        free_tables[is_root] = *(u64 *)table;
    } else {
        unused = unused.size < size ? pool_claim_segment(STAGE2_ROOT_SIZE) : unused;
        if (!unused.base)
            return unused.size = 0;
        table = is_root ? end_of(unused) - size : unused.base;
        unused = (struct span){unused.base + (is_root ? 0 : size), unused.size - size};
    }
    zero_pages(table, size);
    return table;
}

static bool map(u64 root, struct span page) {
    u64 *entry = stage2_root_entry(root, page.base);
    for (unsigned shift = TOP_LEVEL_SHIFT; 1UL << shift > page.size && !(*entry & PTE_LEAF);) {
        u64 table = *entry ? pte_target(*entry) : new_table(false);
        if (!table)
            return false;
        __atomic_store_n(entry, stage2_table_entry(table), __ATOMIC_RELEASE);
        entry = (u64 *)pte_address(table, page.base, shift -= LEVEL_BITS);
    }
    *entry = *entry ?: stage2_leaf(page.base, PROT_ALL);
    return true;
}

static void free_below(const u64 *entries, u64 count) {
    for (const u64 *entry = entries; entry < entries + count; entry++) {
        if (*entry && !(*entry & PTE_LEAF)) {
            free_below((const u64 *)pte_target(*entry), ENTRIES);
            free_table(pte_target(*entry), false);
        }
    }
}

static bool is_hosts(struct span span) {
    return !overlap(span, MONITOR) && !overlap(span, (struct span){CLINT_BASE, 1}) &&
           !overlap(span, (struct span){IOPMP_BASE, 1});
}

static void map_host(void) {
    unused.size = 2 * STAGE2_ROOT_SIZE;
    unused.base = align_up((u64)allocate_table(3, STAGE2_ROOT_SIZE), STAGE2_ROOT_SIZE);
    hosts_root = new_table(true);
    for (struct span page = {0}; page.base < POOL_BASE; page.base += page.size) {
        page.size = GIGAPAGE_SIZE;
        if (page.base % page.size || !is_hosts(page))
            page.size = MEGAPAGE_SIZE;
        if (is_hosts(page))
            map(hosts_root, page);
    }
}

/* The IOPMP stands for the paper's IOMMU. */
static void confine_devices(void) {
    struct pmp_image image;
    pmp_clear(&image);
    pmp_add(&image, (struct span){HOST_BASE, POOL_BASE - HOST_BASE}, PMP_ALLOW, false, 2);
    if (!iopmp_load(&image)) {
        log_unsupported("hyperenclave needs 2 iopmp.entries, or 0 to go without");
        log_and_power_off(0);
    }
}

void memory_init(void) {
    map_host();
    confine_devices();
}

bool is_monitors_page(u64 page) {
    return within(page % (GIGAPAGE_SIZE << LEVEL_BITS), 1, MONITOR_BASE,
                  align_up(ram_end(), GIGAPAGE_SIZE));
}

void map_monitor(struct enclave *enclave, u64 space) {
    for (u64 at = MONITOR_BASE; at < ram_end(); at += GIGAPAGE_SIZE)
        *sv39_entry_in(&enclave->tables, space, at) =
            (stage2_leaf(at, PROT_ALL) & ~PTE_USER) | PTE_HOLDS_FRAME;
}

bool memory_begin(struct enclave *enclave) {
    struct secs *secs = secs_of(enclave);
    if (secs->mode == MODE_HU)
        map_monitor(enclave, 0);
    else
        secs->second_stage = new_table(true);
    return secs->mode == MODE_HU || secs->second_stage;
}

void memory_end(struct enclave *enclave) {
    u64 root = second_stage_of(enclave);
    if (root) {
        free_below((const u64 *)root, align_up(ram_end(), GIGAPAGE_SIZE) / GIGAPAGE_SIZE);
        free_table(root, true);
    }
}

/* The page that it may have there, with a size of 0 if there is none. */
static struct span page_around(const struct enclave *enclave, u64 address) {
    struct span large = {align_down(address, MEGAPAGE_SIZE), MEGAPAGE_SIZE};
    struct span small = {align_down(address, PAGE_SIZE), PAGE_SIZE};
    bool is_large = pool.chunk_size >= MEGAPAGE_SIZE && pool_owns(enclave, large);
    if (is_large || in_a_buffer(enclave, large))
        return large;
    return pool_owns(enclave, small) || in_a_buffer(enclave, small) ? small : (struct span){};
}

void serve_guest_fault(struct fault fault) {
    struct enclave *enclave = this_hart()->enclave;
    u64 address = faulting_address(csr_read(htval), fault.address);
    fault.cause = fault.cause == CAUSE_GUEST_FETCH_FAULT  ? CAUSE_FETCH_ACCESS
                  : fault.cause == CAUSE_GUEST_LOAD_FAULT ? CAUSE_LOAD_ACCESS
                                                          : CAUSE_STORE_ACCESS;
    if (!enclave)
        return context_pass_on(fault);
    monitor_lock();
    struct span page = page_around(enclave, address);
    bool served = page.size && map(second_stage_of(enclave), page);
    mapped.value += served;
    monitor_unlock();
    if (served)
        fence_guest_page(address);
    else
        monitor_access_fault(fault);
}
