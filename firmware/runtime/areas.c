/* An address space's life, and its list of areas. */
#include "runtime/address_space.h"
#include "runtime/threads.h"

static struct area *new_area(struct area area) {
    if (object_hold(area.object))
        area.object->mappings++;
    struct area *made = allocate(sizeof area);
    *made = area;
    return made;
}

static void unlink_area(struct area **link) {
    struct area *area = *link;
    *link = area->next;
    if (area->object)
        area->object->mappings--;
    object_drop(area->object);
    release(area, sizeof *area);
}

struct space *space_new(void) {
    u64 id = port_new_space();
    if (!id)
        return NULL;
    struct space *space = allocate(sizeof *space);
    *space = (struct space){.id = id, .users = 1};
    return space;
}

static bool copy_page(struct space *copy, u64 address, u64 entry, u64 size) {
    u64 frame = (u64)try_allocate(size), flags = entry % PAGE_SIZE;
    if (frame) {
        memcpy((void *)frame, (const void *)(entry - flags), size);
        *pages_make(&copy->pages, address, size) = frame | flags;
        frame_map(copy->id, address, frame, size, flags & PROT_ALL);
    }
    return frame;
}

struct space *space_copy(struct space *original) {
    struct space *copy = space_new();
    if (!copy)
        return NULL;
    copy->heap_start = original->heap_start;
    copy->heap_break = original->heap_break;
    struct area **link = &copy->areas;
    for (const struct area *area = original->areas; area; area = area->next, link = &(*link)->next)
        *link = new_area(*area);
    u64 address = 0;
    for (struct page page; pages_next(&original->pages, &address, SPACE_END, &page);
         address += page.size) {
        if (!(*page.entry & PAGE_BORROWED) && !copy_page(copy, address, *page.entry, page.size)) {
            space_drop(copy);
            return NULL;
        }
    }
    return copy;
}

void space_drop(struct space *space) {
    if (--space->users)
        return;
    if (cpu->space == space->id)
        enter_space(0);
    port_free_space(space->id);
    pages_free(&space->pages);
    while (space->areas)
        unlink_area(&space->areas);
    release(space, sizeof *space);
}

static struct area **link_from(u64 address) {
    struct area **link = &current->space->areas;
    while (*link && (*link)->end <= address)
        link = &(*link)->next;
    return link;
}

struct area *area_from(u64 address) { return *link_from(address); }

static bool starts_below(const struct area *area, u64 address) {
    return area && area->start < address;
}

/* Leaves no area or megapage across `address`. */
static void cut(u64 address) {
    struct area *below = area_from(address);
    if (!starts_below(below, address))
        return;
    split_megapage(address);
    struct area *above = below->next = new_area(*below);
    above->offset += address - above->start;
    above->start = below->end = address;
    below->asked_end = 0;
}

/* Keeps the list short, by making one area of anonymous neighbours that are alike. */
static void join(u64 address) {
    struct area **link = link_from(address - 1), *below = *link,
                *above = below ? below->next : NULL;
    if (above && below->end == above->start && below->protection == above->protection &&
        !below->asked_end && !below->object && !above->object) {
        above->start = below->start;
        unlink_area(link);
    }
}

void space_unmap(u64 start, u64 end) {
    cut(start);
    cut(end);
    struct area **link = link_from(start);
    if (starts_below(*link, end))
        unmap_pages(start, end);
    while (starts_below(*link, end))
        unlink_area(link);
}

void space_map(struct area area) {
    struct area *made =
        new_area(area); /* first, since the old areas may be all that hold its object */
    space_unmap(area.start, area.end);
    struct area **link = link_from(area.start);
    made->next = *link;
    *link = made;
    join(area.start);
    join(area.end);
}

bool space_is_mapped(u64 start, u64 end) {
    for (const struct area *area = area_from(start); start < end;
         start = area->end, area = area->next)
        if (!starts_below(area, start + 1))
            return false;
    return true;
}

long space_protect(u64 start, u64 end, u64 protection) {
    if (!space_is_mapped(start, end))
        return -ENOMEM;
    for (const struct area *area = area_from(start); starts_below(area, end); area = area->next)
        if (area->never_writable && protection & PROT_WRITE)
            return -EACCES;
    cut(start);
    cut(end);
    for (struct area *area = area_from(start); starts_below(area, end); area = area->next) {
        area->protection = protection;
        protect_pages(area);
    }
    join(start);
    join(end);
    return 0;
}

long space_discard(u64 start, u64 end) {
    if (!space_is_mapped(start, end))
        return -ENOMEM;
    split_megapage(start);
    split_megapage(end);
    unmap_pages(start, end);
    return 0;
}

bool space_is_free(u64 start, u64 end) { return !starts_below(area_from(start), end); }

u64 space_find(u64 size, u64 alignment) {
    u64 found = 0, bottom = PIE_BASE;
    for (const struct area *area = current->space->areas; area; area = area->next) {
        u64 top = min(area->start, MAPPINGS_END);
        if (top >= size && align_down(top - size, alignment) >= bottom)
            found = align_down(top - size, alignment);
        bottom = max(bottom, area->end);
    }
    return found;
}

u64 space_rounded(u64 end) {
    const struct area *area = area_from(end);
    return starts_below(area, end) && area->asked_end == end ? area->end : end;
}
