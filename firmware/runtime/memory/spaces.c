/* An address space's life. */
#include "runtime/threads/threads.h"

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

struct space *space_visit(struct space *space) {
    struct space *own = current->space;
    own->holds++;
    space_enter(current->space = space);
    return own;
}

void space_return(struct space *own) {
    space_enter(current->space = own);
    own->holds--;
}

static long copy_through(struct space *space, u64 address, void *bytes, u64 size, bool writing) {
    struct space *own = space_visit(space);
    long error = writing ? copy_out(address, bytes, size) : copy_in(bytes, address, size);
    space_return(own);
    return error;
}

long space_read(struct space *space, void *bytes, u64 address, u64 size) {
    return copy_through(space, address, bytes, size, false);
}

long space_write(struct space *space, u64 address, const void *bytes, u64 size) {
    return copy_through(space, address, (void *)bytes, size, true);
}
