/* An address space's tree of areas. */
#include "runtime/threads/threads.h"

#define STACK_GAP 0x100000 /* it turns an overflow into a fault */

static struct area *area_of(const struct node *node) { return MEMBER_AT(node, struct area, node); }

static void summarise(struct node *node) {
    struct area *area = area_of(node);
    const struct area *left = area_of(node->child[0]), *right = area_of(node->child[1]);
    area->lowest = left ? left->lowest : area->start;
    area->highest = right ? right->highest : area->end;
    area->widest_gap = max(left ? max(left->widest_gap, area->start - left->highest) : 0,
                           right ? max(right->widest_gap, right->lowest - area->end) : 0);
}

/* `sign` is 1 as the area comes, and -1 as it goes. */
static void count(const struct area *area, long sign) {
    u64 size = sign * (area->end - area->start);
    area->space->size += size;
    area->space->data_size += is_data(area) ? size : 0;
    area->space->locked_size += area->locked ? size : 0;
}

void area_add(struct space *space, struct area area) {
    struct area *made = allocate_uncleared(sizeof area);
    *made = area;
    made->space = space;
    if (object_hold(area.object))
        tree_insert(&area.object->mappings, &made->in_object, (u64)space);
    space->areas.summarise = summarise;
    tree_insert(&space->areas, &made->node, area.end);
    count(made, 1);
}

void area_remove(struct area *area) {
    tree_remove(&area->space->areas, &area->node);
    count(area, -1);
    if (area->object)
        tree_remove(&area->object->mappings, &area->in_object);
    object_drop(area->object);
    release(area, sizeof *area);
}

static void move_start(struct area *area, u64 start) {
    count(area, -1);
    area->offset += start - area->start;
    area->start = start;
    count(area, 1);
    for (struct node *node = &area->node; node; node = node->parent)
        summarise(node);
}

struct area *area_from(u64 address) {
    return address < SPACE_END ? area_of(tree_from(&current->space->areas, address + 1)) : NULL;
}

static bool grow_down(struct area *stack, u64 start) {
    const struct area *below = area_of(tree_previous(&stack->node));
    if (!stack->grows_down || stack->end - start > limit_of(RLIMIT_STACK) ||
        stack->space->size + stack->start - start > limit_of(RLIMIT_AS) ||
        (below && below->protection && !below->grows_down && start - below->end < STACK_GAP))
        return false;
    move_start(stack, start);
    return true;
}

struct area *area_at(u64 address) {
    struct area *area = area_from(address);
    return area && (area->start <= address || grow_down(area, align_down(address, PAGE_SIZE)))
               ? area
               : NULL;
}

static bool starts_below(const struct area *area, u64 address) {
    return area && area->start < address;
}

/* Leaves no area or megapage across `address`. */
static void cut(u64 address) {
    struct area *above = area_from(address);
    if (!starts_below(above, address))
        return;
    split_megapage(above->space, address);
    struct area below = *above;
    below.end = address;
    *(above->asked_end > address ? &below.asked_end : &above->asked_end) = 0;
    if (below.asked_end == address)
        below.asked_end = 0;
    move_start(above, address);
    area_add(above->space, below);
}

static bool continues(const struct area *below, const struct area *above) {
    return below->end == above->start && !below->asked_end &&
           below->protection == above->protection && below->object == above->object &&
           (!below->object || below->offset + below->end - below->start == above->offset) &&
           !memcmp(&below->shared, &above->shared,
                   offsetof(struct area, space) - offsetof(struct area, shared));
}

/* Makes one area of it and the one below, if they are alike. */
static void join(struct area *above) {
    struct area *below = above ? area_of(tree_previous(&above->node)) : NULL;
    if (below && continues(below, above)) {
        u64 start = below->start;
        area_remove(below);
        move_start(above, start);
    }
}

void space_unmap(u64 start, u64 end) {
    if (space_is_free(start, end))
        return;
    cut(start);
    cut(end);
    unmap_pages(current->space, start, end);
    for (struct area *area; starts_below(area = area_from(start), end);)
        area_remove(area);
}

void space_map(struct area area) {
    object_hold(area.object); /* since the old areas may be all that hold it */
    space_unmap(area.start, area.end);
    area_add(current->space, area);
    object_drop(area.object);
    join(area_from(area.start));
    join(area_from(area.end));
}

void space_change(u64 start, u64 end, void (*change)(struct area *area, u64 how), u64 how) {
    cut(start);
    cut(end);
    each_area_in(area, start, end) {
        count(area, -1);
        change(area, how);
        count(area, 1);
        join(area);
    }
    join(area_from(end));
}

static void protect(struct area *area, u64 protection) {
    area->protection = protection;
    protect_pages(area);
}

void space_protect(u64 start, u64 end, u64 protection) {
    space_change(start, end, protect, protection);
}

bool space_is_mapped(u64 start, u64 end) {
    each_area_in(area, start, end) {
        if (area->start > start)
            return false;
        start = area->end;
    }
    return start >= end;
}

bool space_is_free(u64 start, u64 end) { return !starts_below(area_from(start), end); }

struct request {
    u64 size, alignment, phase;
};

/* The subtree holds all the areas between `bottom` and `top`. */
static u64 find_gap(const struct area *area, u64 bottom, u64 top, const struct request *request) {
    if (!area) {
        top = min(top, current->space->mappings_end);
        u64 start =
            align_down(top - request->size - request->phase, request->alignment) + request->phase;
        return top >= request->size + request->phase && start >= max(bottom, PIE_BASE) ? start : 0;
    }
    if (max(area->widest_gap, max(area->lowest - bottom, top - area->highest)) < request->size)
        return 0;
    return find_gap(area_of(area->node.child[1]), area->end, top, request)
               ?: find_gap(area_of(area->node.child[0]), bottom, area->start, request);
}

u64 space_find(u64 size, u64 alignment, u64 phase) {
    return find_gap(area_of(current->space->areas.root), 0, SPACE_END,
                    &(struct request){size, alignment, phase});
}

u64 space_rounded(u64 end) {
    const struct area *area = area_from(end);
    return starts_below(area, end) && area->asked_end == end ? area->end : end;
}
