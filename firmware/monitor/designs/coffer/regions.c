#include "monitor/designs/coffer/regions.h"

#include "monitor/core/design.h"
#include "monitor/core/mmio.h"
#include "monitor/core/pool.h"

static struct view views[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static struct region *regions;   /* each in the slot of one of its chunks */
static struct region **by_chunk; /* valid for owned chunks outside a pinned region */
static struct region device_regions[MAX_DEVICES];

void regions_init(void) {
    regions = allocate_table(pool.chunks, sizeof(struct region));
    by_chunk = (struct region **)allocate_table(pool.chunks, sizeof(struct region *));
}

struct view *view_of(const struct enclave *enclave) { return &views[enclave->id - 1]; }

static void list_clear(struct region_list *list) {
    *list = (struct region_list){.ends = {.previous = &list->ends, .next = &list->ends}};
}

void view_clear(struct view *view) {
    list_clear(&view->code);
    list_clear(&view->data);
}

struct region *region_of(const struct enclave *enclave, u64 chunk) {
    return is_pinned(enclave, chunk) ? NULL : by_chunk[chunk];
}

static void absorb(struct region *region, struct span beside) {
    region->span = join(region->span, beside);
    for (u64 offset = 0; offset < beside.size; offset += pool.chunk_size)
        by_chunk[chunk_at(beside.base + offset)] = region;
}

static struct region *begin_region(struct region *region, u64 base, struct region_list *list,
                                   struct region *after) {
    *region = (struct region){.list = list, .span.base = base};
    region_link_after(after, region);
    return region;
}

void regions_add(struct enclave *enclave, u64 chunk) {
    struct region *below = owns_chunk(enclave, chunk - 1) ? region_of(enclave, chunk - 1) : NULL;
    struct region *above = owns_chunk(enclave, chunk + 1) ? region_of(enclave, chunk + 1) : NULL;
    struct region *region = below ? below : above;
    if (!region) {
        struct region_list *data = &view_of(enclave)->data;
        region = begin_region(&regions[chunk], chunk_base(chunk), data, data->ends.previous);
    }
    absorb(region, (struct span){chunk_base(chunk), pool.chunk_size});
    if (below && above) {
        absorb(below, above->span);
        region_unlink(above);
    }
}

void regions_remove(struct enclave *enclave, u64 chunk) {
    struct region old = *region_of(enclave, chunk);
    region_unlink(&old);
    struct span parts[] = {chunk_span(chunk + 1, chunk_at(end_of(old.span))),
                           chunk_span(chunk_at(old.span.base), chunk)};
    for (const struct span *part = parts; part < parts + COUNT_OF(parts); part++)
        if (part->size)
            absorb(begin_region(&regions[chunk_at(part->base)], part->base, old.list, old.previous),
                   *part);
}

struct region *region_of_device(u64 slot) { return &device_regions[slot]; }

void regions_add_device(struct enclave *enclave, u64 slot) {
    struct region_list *data = &view_of(enclave)->data;
    begin_region(region_of_device(slot), 0, data, data->ends.previous)->span = devices[slot].span;
}
