#include "monitor/core/host_view.h"

#include "monitor/core/memory/mmio.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

#define LOW_RAM ((struct span){HOST_BASE, POOL_BASE - HOST_BASE})
#define LOW_RAM_ENTRIES 2
#define MOST_CHUNKS_IN_BLOCK 512 /* which bounds the search for one */
#define SATP_BARE_LEVELS 5       /* Sv39, Sv48 and Sv57 are modes 8 to 10 */

COUNTER(faults, "lpmp.host_faults");

static struct cache {
    u64 generation, loads, next;
    struct span blocks[PMP_MAX_ENTRIES]; /* first in, first out */
    u64 pc, operands[2], tries;          /* of the instruction that faulted last */
} caches[MAX_HARTS] __attribute__((section(".bss.uncleared")));

static u64 generation, slots;
static bool free_chunks_too;

void host_view_init(bool sees_free_chunks) {
    free_chunks_too = sees_free_chunks;
    if (sees_free_chunks)
        mark_free_memory(POOL_BASE, pool.capacity * pool.chunk_size, MARK_HOST);
    slots = pmp_entries - LOW_RAM_ENTRIES;
    for (u64 hart = 0; hart < MAX_HARTS; hart++)
        caches[hart].generation = ~generation;
}

bool monitor_serves_host_faults(void) { return slots; }

void host_view_load(void) {
    struct cache *cache = &caches[this_hart()->id];
    if (cache->generation != generation) {
        cache->generation = generation;
        cache->loads = cache->next = cache->tries = 0;
    }
    struct pmp_image image;
    pmp_clear(&image);
    pmp_add(&image, LOW_RAM, PMP_ALLOW, true, pmp_entries);
    for (u64 slot = 0; slot < min(cache->loads, slots); slot++)
        pmp_add(&image, cache->blocks[slot], PMP_ALLOW, true, pmp_entries);
    pmp_load(&image);
}

void host_view_forget(void) {
    generation++;
    harts_request(harts_online(), REQUEST_PROTECTION);
}

static bool may_touch(struct span span) {
    if (!within(span.base, span.size, POOL_BASE, chunk_base(pool.capacity)))
        return host_has_device(span);
    for (u64 chunk = chunk_at(span.base); chunk_base(chunk) < end_of(span); chunk++)
        if (pool.owners[chunk] != OWNER_HOST &&
            (pool.owners[chunk] != OWNER_NOBODY || !free_chunks_too))
            return false;
    return true;
}

/* The largest around `address` that one NAPOT entry can hold. */
static struct span block_around(u64 address) {
    u64 size = address < POOL_BASE ? PAGE_SIZE : pool.chunk_size;
    while (size < MOST_CHUNKS_IN_BLOCK * pool.chunk_size && size < POOL_BASE &&
           may_touch((struct span){align_down(address, size) ^ size, size}))
        size *= 2;
    return (struct span){align_down(address, size), size};
}

/* Puts `address` in the cache, unless the host may not touch it. */
static bool admit(struct cache *cache, u64 address) {
    if (address - LOW_RAM.base < LOW_RAM.size)
        return true;
    for (u64 slot = 0; slot < min(cache->loads, slots); slot++)
        if (address - cache->blocks[slot].base < cache->blocks[slot].size)
            return true;
    if (!may_touch((struct span){address, 1}))
        return false;
    cache->blocks[cache->next] = block_around(address);
    cache->next = cache->next + 1 == slots ? 0 : cache->next + 1;
    cache->loads++;
    return true;
}

/* Admits each page table on the way too. At a hole it stops, and the retry is a page fault. */
static bool admit_walk(struct cache *cache, u64 *address) {
    u64 satp = context_satp();
    if (satp < SATP_SV39)
        return admit(cache, *address);
    u64 table = root_in(satp);
    for (u64 level = (satp >> 60) - SATP_BARE_LEVELS; level-- > 0;) {
        unsigned shift = 12 + level * LEVEL_BITS;
        if (table < HOST_BASE || !admit(cache, table))
            return false;
        u64 pte = *(const u64 *)pte_address(table, *address, shift);
        if (!(pte & PTE_VALID))
            break;
        table = pte_target(pte << 10 >> 10);
        if (pte & PTE_LEAF) {
            *address = table + *address % (1UL << shift);
            return admit(cache, *address);
        }
    }
    return true;
}

/* Only faults evict, so an instruction that goes on faulting on one operand will never retire. An
 * operand has two physical addresses if it straddles pages. */
static bool is_hopeless(struct cache *cache, struct fault fault, u64 physical) {
    u64 pc = this_hart()->frame.pc;
    bool second_page = fault.address % PAGE_SIZE == 0;
    if (pc != cache->pc)
        cache->tries = 0;
    if (fault.cause != CAUSE_FETCH_ACCESS && cache->operands[second_page] != physical) {
        cache->operands[second_page] = physical;
        cache->tries = 0;
    }
    cache->pc = pc;
    return ++cache->tries > 2 * slots + 2;
}

/* Out of line, so that an enclave's faults save no registers for it. */
[[gnu::noinline]] void host_view_fault(struct fault fault) {
    struct cache *cache = &caches[this_hart()->id];
    monitor_lock();
    u64 loads = cache->loads, address = fault.address;
    bool allowed = admit_walk(cache, &address);
    if (allowed && !is_hopeless(cache, fault, address)) {
        faults.value++;
    } else {
        /* Otherwise PMP is not what objects: there is no device there, say. */
        if (allowed && cache->loads != loads)
            log_unsupported("the host's instruction at pc 0x%lx needs more than pmp.entries=%lu",
                            cache->pc, (u64)pmp_entries);
        cache->tries = 0;
        context_pass_on(fault);
    }
    if (allowed || cache->loads != loads) {
        host_view_load();
        fence_all_pages();
    }
    monitor_unlock();
}
