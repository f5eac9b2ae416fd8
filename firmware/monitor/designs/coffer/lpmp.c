#include "monitor/designs/coffer/lpmp.h"

#include "common/settings.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/pmp.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/coffer/published.h"
#include "monitor/designs/coffer/regions.h"

enum { FAULTS, FETCH_FAULTS, REPEATED_FAULTS, CACHED_DENIALS };
HART_COUNTERS(counters, "lpmp.faults", "lpmp.fetch_faults", "lpmp.repeated_faults",
              "lpmp.cached_denials");

/* An unbroken run of faults at one pc and, for data, within one access. Only faults evict, so if a
 * chunk faults twice in such a run, the instruction's own regions are evicting one another and it
 * cannot retire. From then on, all the chunks that it needs are kept. */
struct attempt {
    u64 pc, data_address;
    struct fault last;
    bool has_data, stuck;
    bool unfenced; /* the last fault, at the policy's wish */
    unsigned count;
    u64 chunks[4]; /* both the instruction and its operand may straddle two; see span_of() */
} __attribute__((aligned(64)));

static struct attempt attempts[MAX_HARTS];
static bool published, allow_napot, split, flush_all;
static unsigned budget, code_regions;

void lpmp_init(void) {
    published = settings.lpmp.handler == LPMP_HANDLER_PUBLISHED;
    allow_napot = settings.lpmp.addressing == LPMP_ADDRESSING_AUTO;
    split = settings.lpmp.split;
    flush_all = settings.lpmp.flush == LPMP_FLUSH_ALL;
    code_regions = settings.lpmp.code_regions;
    budget = pmp_entries - min(settings.lpmp.reserved_entries, pmp_entries);
    if (policy.init)
        policy.init();
}

/* Devices are numbered on from the last chunk that there can be. */
static struct span span_of(u64 chunk) {
    return chunk < MAX_CHUNKS ? chunk_span(chunk, chunk + 1) : devices[chunk - MAX_CHUNKS].span;
}

[[gnu::cold, gnu::noinline]] static u64 device_at(const struct enclave *enclave, u64 address) {
    const struct device *device = device_of(enclave, (struct span){address, 1});
    return device ? MAX_CHUNKS + (device - devices) : NO_CHUNK;
}

/* Loads the list's next regions until it has `most` loaded, or one does not fit. */
static void load_list(struct pmp_image *image, struct region_list *list, unsigned most) {
    unsigned position = 0;
    for (struct region *region = list->ends.next; region != &list->ends && position < most;
         region = region->next, position++) {
        if (position < list->loaded)
            continue;
        if (!pmp_add(image, region->span, PMP_ALLOW, allow_napot, budget))
            return;
        list->loaded++;
    }
}

struct lpmp_quota lpmp_usual_quota(void) {
    return (struct lpmp_quota){code_regions, PMP_MAX_ENTRIES, true};
}

static void load_lists(struct pmp_image *image, struct enclave *enclave) {
    struct view *view = view_of(enclave);
    struct lpmp_quota quota = policy.quota ? policy.quota(enclave) : lpmp_usual_quota();
    view->code.loaded = view->data.loaded = 0;
    load_list(image, &view->code, quota.code);
    load_list(image, &view->data, quota.data);
    if (quota.more_code && image->used + !allow_napot < budget)
        load_list(image, &view->code, PMP_MAX_ENTRIES);
}

/* What a stuck instruction needs may take every entry, and is NAPOT whatever lpmp.addressing says.
 */
static bool load(struct enclave *enclave, const struct attempt *attempt) {
    struct pmp_image image;
    pmp_clear(&image);
    pmp_add(&image, enclave->pinned, PMP_ALLOW, allow_napot || attempt->stuck, pmp_entries);
    for (unsigned index = 0; attempt->stuck && index < attempt->count; index++) {
        if (!pmp_add(&image, span_of(attempt->chunks[index]), PMP_ALLOW, true, pmp_entries))
            return false;
    }
    view_of(enclave)->loader = this_hart()->id;
    if (published) {
        published_fill(&image, view_of(enclave), allow_napot, budget);
        published_load(&image);
    } else {
        load_lists(&image, enclave);
        pmp_load(&image);
    }
    return true;
}

void lpmp_load(struct enclave *enclave) {
    struct attempt *attempt = &attempts[this_hart()->id];
    *attempt = (struct attempt){0};
    enclave_lock(enclave);
    load(enclave, attempt);
    enclave_unlock(enclave);
}

bool lpmp_keeps_tlb(struct enclave *enclave, bool entering) {
    if (!policy.fence_at_switch || published)
        return false;
    enclave_lock(enclave);
    enum lpmp_fence fence = policy.fence_at_switch((struct lpmp_switch){enclave, entering});
    enclave_unlock(enclave);
    return fence == LPMP_FENCE_NONE;
}

static bool is_loaded(const struct view *view, const struct region *region) {
    if (published)
        return published_has_loaded(view, region);
    const struct region *other = region->list->ends.next;
    for (unsigned left = region->list->loaded; left > 0; left--, other = other->next)
        if (other == region)
            return true;
    return false;
}

/* Adds the fault to the attempt, or begins a new one, and says whether its chunk faulted before. */
static bool note_fault(struct attempt *attempt, u64 pc, struct fault fault, u64 chunk) {
    bool data = fault.cause != CAUSE_FETCH_ACCESS;
    bool other_operand =
        data && attempt->has_data && fault.address - attempt->data_address + 7 > 14;
    if (pc == attempt->pc && !other_operand)
        for (unsigned index = 0; index < attempt->count; index++)
            if (attempt->chunks[index] == chunk)
                return true;
    if (pc != attempt->pc || other_operand || attempt->count == COUNT_OF(attempt->chunks)) {
        attempt->pc = pc;
        attempt->has_data = attempt->stuck = false;
        attempt->count = 0;
    }
    if (data) {
        attempt->has_data = true;
        attempt->data_address = fault.address;
    }
    attempt->chunks[attempt->count++] = chunk;
    return false;
}

#define UNMAPPED (~0UL)

/* Walks the enclave's page tables, and reads no entry outside its pinned region. Gives 0 where the
 * walk leaves that, which is in no chunk. */
static u64 translate(const struct enclave *enclave, u64 address) {
    u64 satp = context_satp();
    if (satp < SATP_SV39)
        return address;
    u64 table = root_in(satp);
    for (unsigned shift = TOP_LEVEL_SHIFT; shift >= 12 && satp >> 60 == 8; shift -= LEVEL_BITS) {
        if (table - enclave->pinned.base >= enclave->pinned.size)
            break;
        u64 pte = *(const u64 *)pte_address(table, address, shift);
        if (!(pte & PTE_VALID))
            return UNMAPPED;
        if (pte & PTE_LEAF)
            return pte_target(pte) + (address & ((1UL << shift) - 1));
        table = pte_target(pte);
    }
    return 0;
}

struct region *lpmp_region_at(struct miss miss, u64 address) {
    return lpmp_region_holding(miss.enclave, translate(miss.enclave, address));
}

/* The kind of fault tells code from data. */
static enum lpmp_fence consult_policy(struct enclave *enclave, struct fault fault,
                                      struct region *region, bool loaded) {
    struct view *view = view_of(enclave);
    struct region_list *list =
        split && fault.cause == CAUSE_FETCH_ACCESS ? &view->code : &view->data;
    if (!loaded && region->list != list)
        move_to_back(list, region);
    struct miss miss = {region->list,         region, loaded, enclave, fault.cause, fault.address,
                        this_hart()->frame.pc};
    if (policy.miss)
        policy.miss(miss);
    else
        move_to_front(miss.list, region);
    miss.list = region->list;
    return policy.fence_at_miss ? policy.fence_at_miss(miss) : LPMP_FENCE_USUAL;
}

/* Unless it is the policy that is to blame. */
[[gnu::cold, gnu::noinline]] static enum verdict refuse(const struct region *region, u64 chunk) {
    struct span span = span_of(chunk);
    if (region && !within(span.base, span.size, region->span.base, end_of(region->span)))
        monitor_panic("the LPMP policy changed the span of the region at 0x%lx", span.base);
    return FAULT_FOREIGN;
}

static enum verdict serve(struct enclave *enclave, struct fault fault, u64 chunk,
                          struct region *region, enum lpmp_fence *fence) {
    struct hart *hart = this_hart();
    struct view *view = view_of(enclave);
    struct attempt *attempt = &attempts[hart->id];
    bool fetch = fault.cause == CAUSE_FETCH_ACCESS;
    bool again = note_fault(attempt, hart->frame.pc, fault, chunk);
    bool kept = !region || (again && attempt->stuck), in_front = kept || is_loaded(view, region);
    /* Threads share the lists, so another hart may have put it there since this one loaded. */
    bool loaded = kept || (in_front && view->loader == hart->id);
    /* PMP allows it and the TLB was fenced, so something else objects, as to a misaligned AMO. */
    if (loaded && again && attempt->last.cause == fault.cause &&
        attempt->last.address == fault.address && !(policy.fence_at_miss && attempt->unfenced))
        return refuse(region, chunk);
    attempt->last = fault;
    if (policy.fence_at_miss)
        attempt->unfenced = false;
    struct counter *count = counters[hart->id];
    count[FAULTS].value++;
    count[FETCH_FAULTS].value += fetch;
    if (loaded) {
        count[CACHED_DENIALS].value++;
    } else if (again) {
        count[REPEATED_FAULTS].value++;
        attempt->stuck = true;
    }

    if (!region)
        return FAULT_SERVED;
    if (published)
        move_to_front(&view->data, region);
    else
        *fence = consult_policy(enclave, fault, region, in_front);
    if (*fence == LPMP_FENCE_NONE && again)
        *fence = LPMP_FENCE_USUAL;
    if (*fence == LPMP_FENCE_NONE)
        attempt->unfenced = true;
    return load(enclave, attempt) ? FAULT_SERVED : FAULT_UNSUPPORTED;
}

enum verdict lpmp_fault(struct enclave *enclave, struct fault fault) {
    u64 address = translate(enclave, fault.address);
    u64 chunk = chunk_at(address);
    enum verdict verdict = FAULT_FOREIGN;
    enum lpmp_fence fence = LPMP_FENCE_USUAL;
    bool in_memory = owns_chunk(enclave, chunk);
    chunk = in_memory ? chunk : device_at(enclave, address);
    if (chunk != NO_CHUNK) {
        enclave_lock(enclave);
        struct region *region = published   ? published_search(view_of(enclave), address)
                                : in_memory ? region_of(enclave, chunk)
                                            : region_of_device(chunk - MAX_CHUNKS);
        verdict = serve(enclave, fault, chunk, region, &fence);
        enclave_unlock(enclave);
    } else if (address == UNMAPPED && context_satp() >= SATP_SV39) {
        verdict = FAULT_SERVED; /* another thread has unmapped it, so the retry is a page fault */
    }
    if (verdict == FAULT_UNSUPPORTED) {
        const struct attempt *attempt = &attempts[this_hart()->id];
        log_unsupported("the instruction at pc 0x%lx needs %lu PMP entries, and pmp.entries=%lu",
                        attempt->pc, attempt->count + 1UL, (u64)pmp_entries);
    }
    if (fence == LPMP_FENCE_USUAL ? !flush_all : fence == LPMP_FENCE_PAGE)
        fence_page(fault.address);
    else if (fence != LPMP_FENCE_NONE)
        fence_all_pages();
    return verdict;
}
