/* An address space's life, and its page tables.
 *
 * A port has few sets of tables, and little memory for them. So they are a cache of the spaces'
 * own trees: a space that is not in use may lose its set, and then faults its pages back in. */
#include "runtime/threads.h"

static struct space *owners[MAX_SPACES];

static void free_tables(struct space *space) {
    port_free_space(space->id);
    owners[space->id] = NULL;
    space->id = 0;
}

void reclaim_tables(void) {
    struct space *oldest = NULL;
    for (u64 id = 1; id < MAX_SPACES; id++) {
        struct space *space = owners[id];
        if (space && !space->holds && (!oldest || space->last_entered < oldest->last_entered) &&
            !is_entered(id))
            oldest = space;
    }
    if (!oldest)
        out_of_tables();
    free_tables(oldest);
    u64 address = 0;
    for (struct page page; pages_next(&oldest->pages, &address, SPACE_END, &page);
         address += page.size)
        *page.entry &= ~(u64)PROT_ALL;
}

static void provide_tables(struct space *space) {
    static u64 entries;
    while (!space->id && !(space->id = port_new_space()))
        reclaim_tables();
    owners[space->id] = space;
    space->last_entered = ++entries;
}

void space_enter(struct space *space) {
    provide_tables(space);
    enter_space(space->id);
}

struct space *space_new(void) {
    static u64 made;
    struct space *space = allocate(sizeof *space);
    space->serial = ++made;
    space->users = 1;
    return space;
}

struct space *space_copy(void) {
    struct space *copy = space_new();
    memcpy(&copy->heap_start, &current->space->heap_start,
           sizeof *copy - offsetof(struct space, heap_start));
    finish_move();
    provide_tables(copy);
    copy->holds++;
    each_member(struct area, area, &current->space->areas, node) {
        struct area inherited = *area;
        inherited.locked = false;
        if (!area->left_at_fork)
            area_add(copy, inherited);
        if (!area->left_at_fork && !area->wiped_at_fork && !area->shared)
            share_pages(area, copy);
    }
    copy->holds--;
    fence_space(cpu->space);
    return copy;
}

void space_drop(struct space *space) {
    if (--space->users)
        return;
    if (cpu->space == space->id)
        enter_space(0);
    if (space->id)
        free_tables(space);
    pages_free(&space->pages);
    each_member(struct area, area, &space->areas, node) area_remove(area);
    release(space, sizeof *space);
}

static long copy_through(struct space *space, u64 address, void *bytes, u64 size, bool writing) {
    struct space *own = current->space;
    own->holds++;
    space_enter(current->space = space);
    long error = writing ? copy_out(address, bytes, size) : copy_in(bytes, address, size);
    space_enter(current->space = own);
    own->holds--;
    return error;
}

long space_read(struct space *space, void *bytes, u64 address, u64 size) {
    return copy_through(space, address, bytes, size, false);
}

long space_write(struct space *space, u64 address, const void *bytes, u64 size) {
    return copy_through(space, address, (void *)bytes, size, true);
}
