#include "monitor/designs/coffer/regions.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/memory/mmio.h"
#include "monitor/core/pool.h"

static struct view views[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static u8 *slots; /* a region is in the slot of one of its chunks, with the policy's state */
static struct region **by_chunk; /* valid for owned chunks outside a pinned region */
static u8 *device_slots, *enclave_states;

static u64 region_state_size(void) { return align_up(policy.region_state_size, sizeof(u64)); }
static u64 enclave_state_size(void) { return align_up(policy.enclave_state_size, sizeof(u64)); }
static u64 slot_size(void) { return sizeof(struct region) + region_state_size(); }
static struct region *slot_of(u64 chunk) { return (struct region *)(slots + chunk * slot_size()); }

void regions_init(void) {
    slots = allocate_table(pool.chunks, slot_size());
    by_chunk = (struct region **)allocate_table(pool.chunks, sizeof(struct region *));
    device_slots = allocate_table(MAX_DEVICES, slot_size());
    enclave_states = allocate_table(MAX_ENCLAVES, enclave_state_size());
}

struct view *view_of(const struct enclave *enclave) { return &views[enclave->id - 1]; }

struct region_list *lpmp_code_list(const struct enclave *enclave) {
    return &view_of(enclave)->code;
}
struct region_list *lpmp_data_list(const struct enclave *enclave) {
    return &view_of(enclave)->data;
}

void *lpmp_enclave_state(const struct enclave *enclave) {
    return enclave_states + (enclave->id - 1) * enclave_state_size();
}

static void list_clear(struct region_list *list) {
    *list = (struct region_list){.ends = {.previous = &list->ends, .next = &list->ends}};
}

void regions_begin(const struct enclave *enclave) {
    list_clear(lpmp_code_list(enclave));
    list_clear(lpmp_data_list(enclave));
    view_of(enclave)->fills = 1; /* a new region's loaded_by is 0 */
    __builtin_memset(lpmp_enclave_state(enclave), 0, enclave_state_size());
}

struct region *region_of(const struct enclave *enclave, u64 chunk) {
    return is_pinned(enclave, chunk) ? NULL : by_chunk[chunk];
}

struct region *lpmp_region_holding(const struct enclave *enclave, u64 physical) {
    u64 chunk = chunk_at(physical);
    return owns_chunk(enclave, chunk) ? region_of(enclave, chunk) : NULL;
}

static void absorb(struct region *region, struct span beside) {
    region->span = join(region->span, beside);
    for (u64 offset = 0; offset < beside.size; offset += pool.chunk_size)
        by_chunk[chunk_at(beside.base + offset)] = region;
}

static struct region *begin_region(struct region *region, u64 base, struct region_list *list,
                                   struct region *after) {
    *region = (struct region){.list = list, .span.base = base};
    __builtin_memset(lpmp_region_state(region), 0, region_state_size());
    region_link_after(after, region);
    return region;
}

void regions_add(struct enclave *enclave, u64 chunk) {
    struct region *below = owns_chunk(enclave, chunk - 1) ? region_of(enclave, chunk - 1) : NULL;
    struct region *above = owns_chunk(enclave, chunk + 1) ? region_of(enclave, chunk + 1) : NULL;
    struct region *region = below ? below : above;
    if (!region) {
        struct region_list *data = &view_of(enclave)->data;
        region = begin_region(slot_of(chunk), chunk_base(chunk), data, data->ends.previous);
    }
    absorb(region, (struct span){chunk_base(chunk), pool.chunk_size});
    if (below && above) {
        absorb(below, above->span);
        below->is_code |= above->is_code;
        region_unlink(above);
    }
    if (policy.gain && settings.lpmp.handler != LPMP_HANDLER_PUBLISHED)
        policy.gain(enclave, region);
}

void regions_remove(struct enclave *enclave, u64 chunk) {
    struct region old = *region_of(enclave, chunk);
    region_unlink(&old);
    struct span parts[] = {chunk_span(chunk + 1, chunk_at(end_of(old.span))),
                           chunk_span(chunk_at(old.span.base), chunk)};
    for (const struct span *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (!part->size)
            continue;
        struct region *left =
            begin_region(slot_of(chunk_at(part->base)), part->base, old.list, old.previous);
        left->is_code = old.is_code;
        absorb(left, *part);
    }
}

void regions_mark_code(struct enclave *enclave, u64 chunk) {
    enclave_lock(enclave);
    struct region *region = region_of(enclave, chunk);
    if (region)
        region->is_code = true;
    enclave_unlock(enclave);
}

struct region *region_of_device(u64 slot) {
    return (struct region *)(device_slots + slot * slot_size());
}

void regions_add_device(struct enclave *enclave, u64 slot) {
    struct region_list *data = &view_of(enclave)->data;
    begin_region(region_of_device(slot), 0, data, data->ends.previous)->span = devices[slot].span;
}
