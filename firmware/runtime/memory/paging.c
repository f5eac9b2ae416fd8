/* The pages of the current address space, kept alike in its tree and in the page tables. */
#include "runtime/loading/modules.h"
#include "runtime/memory/address_space.h"
#include "runtime/ports/views.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

static struct pages *tree(void) { return &current->space->pages; }

static u64 readable_if_writable(u64 protection) {
    return protection | (protection & PROT_WRITE ? PROT_READ : 0);
}

static bool is_being_left(const struct move *move, u64 page, u64 size) {
    return page < move->from + move->size && move->from < page + size;
}

/* A private page that others can see too is mapped so that a write faults. */
static void install(const struct area *area, u64 page, u64 frame, u64 size, u64 sharing) {
    if (HOSTED && is_being_left(&current->space->unfinished_move, page, size))
        finish_move();
    u64 protection = readable_if_writable(area->protection);
    if (sharing && !area->shared)
        protection &= ~PROT_WRITE;
    /* A new copy takes the frame's view away, so the next write comes here again. */
    if (HOSTED && area->shared && protection & PROT_WRITE)
        object_drop_clean_copies(area->object, area->offset + page - area->start,
                                 area->offset + page - area->start + size);
    /* The protection comes last, since mapping may reclaim the very table that it goes in. */
    u64 *entry = pages_set(tree(), page, size, frame | PAGE_PRESENT | sharing);
    frame_map(cpu->space, page, frame, size, protection);
    *entry |= protection;
}

static void install_again(const struct area *area, u64 address, struct page page) {
    install(area, align_down(address, page.size), frame_of(page), page.size,
            *page.entry & PAGE_NOT_OWN);
}

/* The copy finds the pages of objects by itself. */
void share_pages(const struct area *area, struct space *copy) {
    u64 address = area->start;
    for (struct page page; pages_next(tree(), &address, area->end, &page); address += page.size) {
        if (*page.entry & PAGE_OF_OBJECT)
            continue;
        u64 protection = *page.entry & (PROT_READ | PROT_EXEC);
        if (*page.entry & PROT_WRITE)
            frame_map(cpu->space, address, frame_of(page), page.size, protection);
        *page.entry &= ~PROT_WRITE;
        page_share(page);
        pages_set(&copy->pages, address, page.size, *page.entry);
        if (protection)
            frame_map(copy->id, address, frame_of(page), page.size, protection);
    }
}

/* The small pages of a space that is not the current one come back as they are touched. */
void split_megapage(struct space *space, u64 address) {
    struct page page = pages_find(&space->pages, address);
    if (!*page.entry || address % page.size == 0 || page.size == PAGE_SIZE)
        return;
    u64 base = align_down(address, MEGAPAGE_SIZE), frame = frame_of(page);
    u64 protection = space->id == cpu->space ? *page.entry & PROT_ALL : 0;
    *page.entry &= ~(u64)PROT_ALL;
    pages_split(&space->pages, base);
    if (space->id)
        port_unmap(space->id, base);
    for (u64 offset = 0; protection && offset < MEGAPAGE_SIZE; offset += PAGE_SIZE) {
        frame_map(space->id, base + offset, frame + offset, PAGE_SIZE, protection);
        *pages_find(&space->pages, base + offset).entry |= protection;
    }
}

void leave_tables(struct space *space, u64 start, u64 end) {
    split_megapage(space, start);
    split_megapage(space, end);
    u64 count = 0;
    for (struct page page; space->id && pages_next(&space->pages, &start, end, &page);
         start += page.size, count++)
        port_unmap(space->id, start);
    if (count)
        fence_space(space->id);
}

void unmap_pages(struct space *space, u64 start, u64 end) {
    space->most_resident = max(space->most_resident, space->pages.resident);
    leave_tables(space, start, end);
    pages_drop(&space->pages, start, end);
}

void protect_pages(const struct area *area) {
    u64 address = area->start, count = 0;
    for (struct page page; pages_next(tree(), &address, area->end, &page);
         address += page.size, count++)
        install_again(area, address, page);
    if (count)
        fence_space(cpu->space);
}

void finish_move(void) {
    struct move move = current->space->unfinished_move;
    current->space->unfinished_move = (struct move){0};
    for (u64 address = move.to, end = move.to + move.size; address < end;) {
        struct page page;
        if (!pages_next(tree(), &address, end, &page))
            break;
        if (!(*page.entry & PROT_ALL))
            install_again(area_from(address), address, page);
        address = align_down(address, page.size) + page.size;
    }
}

/* On the hosted port a page has to be encrypted again for its new address. That waits for its next
 * use, or until one of the old addresses is mapped again. */
void move_pages(struct move move) {
    finish_move();
    u64 end = move.from + move.size, distance = move.to - move.from;
    for (u64 base = move.from; distance % MEGAPAGE_SIZE && base < end; base += MEGAPAGE_SIZE)
        split_megapage(current->space, base + 1);
    leave_tables(current->space, move.from, end);
    u64 address = move.from;
    for (struct page page; pages_next(tree(), &address, end, &page); address += page.size) {
        pages_set(tree(), address + distance, page.size, *page.entry & ~(u64)PROT_ALL);
        pages_set(tree(), address, page.size, 0);
    }
    current->space->unfinished_move = move;
    if (!HOSTED)
        finish_move();
}

static bool add_zeroed(const struct area *area, u64 page, u64 size) {
    u64 frame = (u64)try_allocate(size);
    if (!frame)
        return false;
    frame_clear(frame, size);
    if (area->object)
        pages_set(&area->object->pages, page - area->start, size, frame | PAGE_PRESENT);
    install(area, page, frame, size, area->object ? PAGE_OF_OBJECT : 0);
    return true;
}

/* Freed small pages are never joined again, so they stand in when no megapage is left. */
static bool add_megapage(const struct area *area, u64 start) {
    if (add_zeroed(area, start, MEGAPAGE_SIZE))
        return true;
    for (u64 page = start; page < start + MEGAPAGE_SIZE; page += PAGE_SIZE)
        if (!add_zeroed(area, page, PAGE_SIZE))
            return false;
    return true;
}

bool space_map_anonymous(struct area area) {
    space_map(area);
    /* A shared megapage has to be aligned in its object as well. */
    if (!launch.megapages || !area.protection || (area.object && area.start % MEGAPAGE_SIZE))
        return true;
    for (u64 page = align_up(area.start, MEGAPAGE_SIZE); page + MEGAPAGE_SIZE <= area.end;
         page += MEGAPAGE_SIZE) {
        if (!add_megapage(&area, page)) {
            space_unmap(area.start, area.end);
            return false;
        }
    }
    return true;
}

static bool has_pages(u64 start, u64 end) {
    return pages_next(tree(), &start, end, &(struct page){0});
}

static void install_copy(const struct area *area, u64 page, u64 frame, u64 sharing) {
    void *copy = memcpy(allocate_uncleared(PAGE_SIZE), (const void *)frame, PAGE_SIZE);
    unmap_pages(current->space, page, page + PAGE_SIZE);
    install(area, page, (u64)copy, PAGE_SIZE, sharing);
}

static bool fits_megapage(const struct area *area, u64 page, u64 offset) {
    u64 start = align_down(page, MEGAPAGE_SIZE), end = start + MEGAPAGE_SIZE;
    return area->shared && pages_find(&area->object->pages, offset).size == MEGAPAGE_SIZE &&
           (page - offset) % MEGAPAGE_SIZE == 0 && start >= area->start && end <= area->end &&
           !has_pages(start, end);
}

/* Fails past the object's end. */
static bool install_from_object(const struct area *area, u64 page, bool writing) {
    u64 offset = area->offset + page - area->start;
    if (offset >= area->object->size)
        return false;
    u64 frame = object_byte(area->object, offset);
    if (!frame)
        out_of_memory();
    u64 size = fits_megapage(area, page, offset) ? MEGAPAGE_SIZE : PAGE_SIZE;
    /* A frame with one view could not serve two mappings of a library at once. */
    if ((writing || HOSTED) && !area->shared)
        install_copy(area, page, frame, writing ? 0 : PAGE_CLEAN_COPY);
    else
        install(area, align_down(page, size), frame - page % size, size, PAGE_OF_OBJECT);
    if (writing && area->shared && hooks.mapping_written) /* as tmpfs does, only at a fault */
        hooks.mapping_written(area->object);
    return true;
}

/* As under Linux, only the 4 KiB that is written is copied. */
static void write_after_fork(const struct area *area, u64 page, struct page found) {
    if (!page_has_other_users(found))
        return install(area, align_down(page, found.size), frame_of(found), found.size, 0);
    split_megapage(current->space, page + 1);
    install_copy(area, page, HOSTED ? page : frame_of(pages_find(tree(), page)), 0);
}

static u64 zeroed_page(void) {
    u64 frame = (u64)allocate_uncleared(PAGE_SIZE);
    frame_clear(frame, PAGE_SIZE);
    return frame;
}

enum signal space_fault(u64 address, u64 protection) {
    const struct area *area = area_at(address);
    if (!area || protection & ~readable_if_writable(area->protection))
        return SIGSEGV;
    struct page found = pages_find(tree(), address);
    u64 page = align_down(address, PAGE_SIZE);
    bool needs_own = protection & PROT_WRITE && !area->shared && *found.entry & PAGE_NOT_OWN;
    if (*found.entry && !needs_own) /* the tables have lost it, or this hart's TLB is behind */
        install_again(area, page, found);
    else if (*found.entry & (PAGE_FORKED | PAGE_CLEAN_COPY))
        write_after_fork(area, page, found);
    else if (!area->object)
        install(area, page, zeroed_page(), PAGE_SIZE, 0);
    else if (!install_from_object(area, page, protection == PROT_WRITE))
        return SIGBUS;
    if (area->protection & PROT_EXEC) /* the frame may have held other code */
        fence_code_everywhere();
    current->usage.faults++;
    current->process->usage.faults++;
    return NO_SIGNAL;
}
