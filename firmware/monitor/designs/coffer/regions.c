#include "monitor/designs/coffer/regions.h"

#include "monitor/core/design.h"
#include "monitor/core/pool.h"

static struct view views[MAX_ENCLAVES] __attribute__((section(".bss.uncleared")));
static struct region *regions;   /* each in the slot of the chunk that began it */
static struct region **by_chunk; /* valid for owned chunks outside a pinned region */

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
    bool pinned = chunk_base(chunk) - enclave->pinned.base < enclave->pinned.size;
    return pinned ? NULL : by_chunk[chunk];
}

static void absorb(struct region *region, struct span beside) {
    region->span =
        (struct span){min(region->span.base, beside.base), region->span.size + beside.size};
    for (u64 offset = 0; offset < beside.size; offset += pool.chunk_size)
        by_chunk[chunk_at(beside.base + offset)] = region;
}

void regions_add(const struct enclave *enclave, u64 chunk) {
    struct region *below = owns_chunk(enclave, chunk - 1) ? region_of(enclave, chunk - 1) : NULL;
    struct region *above = owns_chunk(enclave, chunk + 1) ? region_of(enclave, chunk + 1) : NULL;
    struct region *region = below ? below : above;
    if (!region) {
        struct region_list *data = &view_of(enclave)->data;
        region = &regions[chunk];
        *region = (struct region){.list = data, .span.base = chunk_base(chunk)};
        region_link_after(data->ends.previous, region);
    }
    absorb(region, (struct span){chunk_base(chunk), pool.chunk_size});
    if (below && above) {
        absorb(below, above->span);
        region_unlink(above);
    }
}
