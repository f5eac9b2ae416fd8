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

struct space *space_copy(void) {
    const struct space *original = current->space;
    struct space *copy = space_new();
    if (!copy)
        return NULL;
    copy->heap_start = original->heap_start;
    copy->heap_break = original->heap_break;
    struct area **link = &copy->areas;
    for (const struct area *area = original->areas; area; area = area->next, link = &(*link)->next)
        *link = new_area(*area);
    share_pages(copy);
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
