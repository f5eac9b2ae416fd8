/* The address spaces' page tables.
 *
 * A port has few sets of tables, and little memory for them. So they are a cache of the spaces'
 * own trees: a space may lose some or all of its tables, and then faults its pages back in. */
#include "runtime/ports/views.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define MANY_THREADS 32 /* threads in one space */

static struct space *owners[MAX_SPACES];

void free_tables(struct space *space) {
    port_free_space(space->id);
    owners[space->id] = NULL;
    space->id = 0;
}

/* Gives whether the tables had any of the range. */
static bool forget_mapped(struct space *space, u64 start, u64 end) {
    u64 mapped = 0;
    for (struct page page; pages_next(&space->pages, &start, end, &page); start += page.size) {
        mapped |= *page.entry & PROT_ALL;
        *page.entry &= ~(u64)PROT_ALL;
    }
    return mapped;
}

static bool reclaim_idle_space(void) {
    struct space *oldest = NULL;
    for (u64 id = 1; id < MAX_SPACES; id++) {
        struct space *space = owners[id];
        if (space && !space->holds && (!oldest || space->last_entered < oldest->last_entered) &&
            !is_entered(id))
            oldest = space;
    }
    if (oldest) {
        free_tables(oldest);
        forget_mapped(oldest, 0, SPACE_END);
    }
    return oldest;
}

/* A port frees a table of small pages when a megapage takes its place. */
static bool reclaim_table(struct space *space, u64 start) {
    u64 end = start + MEGAPAGE_SIZE;
    if (was_just_touched(start, end))
        return false;
    if (!pages_next(&space->pages, &(u64){start}, end, &(struct page){0}))
        pages_set(&space->pages, start, MEGAPAGE_SIZE, 0);
    else if (!forget_mapped(space, start, end))
        return false;
    leave_tables(space, start, end);
    if (HOSTED)
        views_map_nothing(space->id, start);
    else if (!port_map(space->id, start,
                       (struct mapping){physical_address(HEAP_WINDOW), MEGAPAGE_SIZE}, 0))
        return false;
    port_unmap(space->id, start);
    fence_space(space->id);
    return true;
}

/* Each thread's stack takes a table for a few pages, which are cheap to fault back in. If it is a
 * program's data that fills the tables, the faults would spoil its results. */
static bool reclaim_from_threads(struct space *space) {
    if (!space || space->most_users < MANY_THREADS || enclave.chunk_size < MEGAPAGE_SIZE)
        return false;
    for (u64 passed = 0, step; passed < SPACE_END; passed += step) {
        u64 start = space->reclaimed_to, size = pages_find(&space->pages, start).size;
        step = min(align_up(start + 1, max(size, MEGAPAGE_SIZE)), SPACE_END) - start;
        space->reclaimed_to = (start + step) % SPACE_END;
        if (size == PAGE_SIZE && reclaim_table(space, start))
            return true;
    }
    return false;
}

void reclaim_tables(void) {
    if (reclaim_idle_space())
        return;
    for (u64 id = 1; id < MAX_SPACES; id++)
        if (reclaim_from_threads(owners[id]))
            return;
    out_of_tables();
}

void provide_tables(struct space *space) {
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
