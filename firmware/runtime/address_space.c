#include "runtime/address_space.h"

#include "runtime/frames.h"
#include "runtime/runtime.h"

#define MAX_AREAS 1024

/* Sorted, and apart from one another. */
static struct area {
    u64 start, end, protection;
    u64 asked_end; /* 0 unless `end` was rounded up */
} areas[MAX_AREAS];
static unsigned area_count;

u64 heap_start;

/* The first area that ends above `address`, or one past the last. */
static struct area *area_from(u64 address) {
    struct area *area = areas;
    while (area < areas + area_count && area->end <= address)
        area++;
    return area;
}

static bool starts_below(const struct area *area, u64 address) {
    return area < areas + area_count && area->start < address;
}

static void insert(struct area *place, struct area area) {
    if (area_count == MAX_AREAS)
        program_kill(SIGKILL, "it has more than %lu separate mappings", (u64)MAX_AREAS);
    memmove(place + 1, place, (areas + area_count++ - place) * sizeof area);
    *place = area;
}

static void erase(struct area *first, struct area *after) {
    memmove(first, after, (areas + area_count - after) * sizeof *first);
    area_count -= after - first;
}

/* Turns a megapage that lies across `address` into small pages. */
static void split_megapage(u64 address) {
    struct mapping page = port_lookup(address);
    u64 base = align_down(address, MEGAPAGE_SIZE);
    if (!page.frame || page.size == PAGE_SIZE || base == address)
        return;
    port_unmap(base);
    for (u64 offset = 0; offset < MEGAPAGE_SIZE; offset += PAGE_SIZE)
        frame_map(base + offset, (struct mapping){page.frame + offset, PAGE_SIZE},
                  area_from(address)->protection);
}

/* Leaves no area or megapage across `address`. */
static void cut(u64 address) {
    struct area *area = area_from(address);
    if (!starts_below(area, address))
        return;
    split_megapage(address);
    insert(area, (struct area){area->start, address, area->protection, 0});
    area[1].start = address;
}

/* Keeps the table short, by making one area of neighbours that are alike. */
static void join(u64 address) {
    struct area *above = area_from(address);
    if (above == areas || !starts_below(above, address + 1))
        return;
    struct area *below = above - 1;
    if (below->end == above->start && below->protection == above->protection && !below->asked_end) {
        above->start = below->start;
        erase(below, above);
    }
}

/* Moves `address` to the next page that has a frame, and gives that, or a hole at `end`. */
static struct mapping next_page(u64 *address, u64 end) {
    while (*address < end) {
        struct mapping page = port_lookup(*address);
        if (page.frame)
            return page;
        *address = align_down(*address, page.size) + page.size;
    }
    return (struct mapping){0};
}

static void free_pages(u64 address, u64 end) {
    for (struct mapping page; (page = next_page(&address, end)).frame; address += page.size) {
        port_unmap(address);
        frame_free(page);
    }
}

static void protect_pages(u64 address, u64 end, u64 protection) {
    for (struct mapping page; (page = next_page(&address, end)).frame; address += page.size)
        frame_map(address, page, protection);
}

/* All frames are taken before any is zeroed, so a failure wastes no time, and each is touched once.
 */
static bool populate(u64 start, u64 end, u64 size, u64 protection) {
    for (u64 page = start; page < end; page += size) {
        u64 frame = frame_take(size);
        if (!frame)
            return false;
        frame_map(page, (struct mapping){frame, size}, protection | PROT_WRITE);
    }
    zero_pages(start, end - start);
    if (!(protection & PROT_WRITE))
        protect_pages(start, end, protection);
    return true;
}

void space_unmap(u64 start, u64 end) {
    cut(start);
    cut(end);
    struct area *first = area_from(start), *after = area_from(end);
    if (first == after)
        return;
    free_pages(start, end);
    erase(first, after);
}

bool space_map(u64 start, u64 end, u64 asked_end, u64 protection) {
    space_unmap(start, end);
    insert(area_from(start),
           (struct area){start, end, protection, asked_end < end ? asked_end : 0});
    join(start);
    join(end);

    u64 first = align_up(start, MEGAPAGE_SIZE), last = align_down(end, MEGAPAGE_SIZE);
    if (!launch.megapages || !protection || first >= last ||
        populate(first, last, MEGAPAGE_SIZE, protection))
        return true;
    space_unmap(start, end);
    return false;
}

static bool allows(u64 start, u64 end, u64 protection) {
    for (struct area *area = area_from(start); start < end; start = area++->end) {
        if (!starts_below(area, start + 1))
            return false;
        u64 granted = area->protection | (area->protection & PROT_WRITE ? PROT_READ : 0);
        if (protection & ~granted)
            return false;
    }
    return true;
}

bool space_protect(u64 start, u64 end, u64 protection) {
    if (!allows(start, end, 0))
        return false;
    cut(start);
    cut(end);
    for (struct area *area = area_from(start); starts_below(area, end); area++)
        area->protection = protection;
    protect_pages(start, end, protection);
    join(start);
    join(end);
    return true;
}

bool space_discard(u64 start, u64 end) {
    if (!allows(start, end, 0))
        return false;
    split_megapage(start);
    split_megapage(end);
    free_pages(start, end);
    return true;
}

bool space_is_free(u64 start, u64 end) { return !starts_below(area_from(start), end); }

u64 space_find(u64 size, u64 alignment) {
    /* The gap under the stack turns an overflow into a fault. */
    u64 top = SPACE_END - 2 * STACK_SIZE;
    for (unsigned index = area_count; index-- > 0 && top >= size;) {
        u64 start = align_down(top - size, alignment);
        if (areas[index].end <= start)
            return start;
        top = min(top, areas[index].start);
    }
    return 0;
}

u64 space_rounded(u64 end) {
    const struct area *area = area_from(end);
    return starts_below(area, end) && area->asked_end == end ? area->end : end;
}

bool space_touch(u64 address, u64 size, u64 protection) {
    if (!within(address, size, 0, SPACE_END) || !allows(address, address + size, protection))
        return size == 0;
    for (u64 page = align_down(address, PAGE_SIZE); size && page < address + size;
         page += PAGE_SIZE)
        if (!port_lookup(page).frame &&
            !populate(page, page + PAGE_SIZE, PAGE_SIZE, area_from(page)->protection))
            program_kill(SIGKILL,
                         "out of memory: raise memory.pool, or memory.region if it is fixed");
    return true;
}

long copy_out(u64 address, const void *bytes, u64 size) {
    if (!space_touch(address, size, PROT_WRITE))
        return -EFAULT;
    memcpy((void *)address, bytes, size);
    return 0;
}
