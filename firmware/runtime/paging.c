/* The pages of the current address space, kept alike in its tree and in the page tables. */
#include "runtime/address_space.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"
#include "runtime/views.h"

static struct pages *tree(void) { return &current->space->pages; }

static u64 readable_if_writable(u64 protection) {
    return protection | (protection & PROT_WRITE ? PROT_READ : 0);
}

/* A private page that others can see too is mapped so that a write faults. */
static void install(const struct area *area, u64 page, u64 frame, u64 size, u64 loan) {
    u64 protection = readable_if_writable(area->protection);
    if (loan && !area->shared)
        protection &= ~PROT_WRITE;
    *pages_make(tree(), page, size) = frame | PAGE_PRESENT | loan | protection;
    frame_map(cpu->space, page, frame, size, protection);
}

/* The copy finds the pages of objects by itself. */
void share_pages(struct space *copy) {
    u64 address = 0;
    for (struct page page; pages_next(tree(), &address, SPACE_END, &page); address += page.size) {
        if (*page.entry & PAGE_BORROWED)
            continue;
        u64 protection = *page.entry & (PROT_READ | PROT_EXEC);
        if (*page.entry & PROT_WRITE)
            frame_map(cpu->space, address, frame_of(page), page.size, protection);
        *page.entry &= ~PROT_WRITE;
        page_share(page);
        *pages_make(&copy->pages, address, page.size) = *page.entry;
        frame_map(copy->id, address, frame_of(page), page.size, protection);
    }
    fence_space();
}

void split_megapage(u64 address) {
    struct page page = pages_find(tree(), address);
    u64 base = align_down(address, MEGAPAGE_SIZE), entry = *page.entry;
    if (!entry || page.size == PAGE_SIZE || base == address)
        return;
    pages_split(tree(), base);
    port_unmap(cpu->space, base);
    for (u64 offset = 0; offset < MEGAPAGE_SIZE; offset += PAGE_SIZE)
        frame_map(cpu->space, base + offset, align_down(entry, PAGE_SIZE) + offset, PAGE_SIZE,
                  entry & PROT_ALL);
}

void unmap_pages(u64 start, u64 end) {
    u64 address = start, count = 0;
    for (struct page page; pages_next(tree(), &address, end, &page); address += page.size, count++)
        port_unmap(cpu->space, address);
    if (count) {
        fence_space();
        pages_drop(tree(), start, end);
    }
}

void protect_pages(const struct area *area) {
    u64 address = area->start, count = 0;
    for (struct page page; pages_next(tree(), &address, area->end, &page);
         address += page.size, count++)
        install(area, address, frame_of(page), page.size, *page.entry & PAGE_LOANS);
    if (count)
        fence_space();
}

static bool add_zeroed(const struct area *area, u64 page, u64 size) {
    u64 frame = (u64)try_allocate(size);
    if (!frame)
        return false;
    frame_clear(frame, size);
    if (area->object)
        *pages_make(&area->object->pages, page - area->start, size) = frame | PAGE_PRESENT;
    install(area, page, frame, size, area->object ? PAGE_BORROWED : 0);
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

static void install_copy(const struct area *area, u64 page, u64 frame) {
    void *copy = memcpy(allocate_uncleared(PAGE_SIZE), (const void *)frame, PAGE_SIZE);
    unmap_pages(page, page + PAGE_SIZE);
    install(area, page, (u64)copy, PAGE_SIZE, 0);
}

static bool fits_megapage(const struct area *area, u64 page, u64 offset) {
    u64 start = align_down(page, MEGAPAGE_SIZE), end = start + MEGAPAGE_SIZE;
    return area->shared && pages_find(&area->object->pages, offset).size == MEGAPAGE_SIZE &&
           (page - offset) % MEGAPAGE_SIZE == 0 && start >= area->start && end <= area->end &&
           !has_pages(start, end);
}

/* Fails past the object's end. */
static bool borrow(const struct area *area, u64 page, bool writing) {
    u64 offset = area->offset + page - area->start;
    if (offset >= area->object->size)
        return false;
    u64 frame = object_byte(area->object, offset);
    if (!frame)
        out_of_memory();
    u64 size = fits_megapage(area, page, offset) ? MEGAPAGE_SIZE : PAGE_SIZE;
    /* A frame with one view could not serve two mappings of a library at once. */
    if ((writing || HOSTED) && !area->shared)
        install_copy(area, page, frame);
    else
        install(area, align_down(page, size), frame - page % size, size, PAGE_BORROWED);
    return true;
}

/* As under Linux, only the 4 KiB that is written is copied. */
static void write_after_fork(const struct area *area, u64 page, struct page found) {
    if (!page_has_other_holders(found))
        return install(area, align_down(page, found.size), frame_of(found), found.size, 0);
    split_megapage(page + 1);
    install_copy(area, page, HOSTED ? page : frame_of(pages_find(tree(), page)));
}

static u64 zeroed_page(void) {
    u64 frame = (u64)allocate_uncleared(PAGE_SIZE);
    frame_clear(frame, PAGE_SIZE);
    return frame;
}

enum signal space_fault(u64 address, u64 protection) {
    const struct area *area = area_from(address);
    if (!area || area->start > address || protection & ~readable_if_writable(area->protection))
        return SIGSEGV;
    struct page found = pages_find(tree(), address);
    u64 page = align_down(address, PAGE_SIZE);
    if (*found.entry & protection) /* another hart came first, and this one's TLB is behind */
        install(area, align_down(page, found.size), frame_of(found), found.size,
                *found.entry & PAGE_LOANS);
    else if (*found.entry & PAGE_FORKED)
        write_after_fork(area, page, found);
    else if (!area->object)
        install(area, page, zeroed_page(), PAGE_SIZE, 0);
    else if (!borrow(area, page, protection == PROT_WRITE))
        return SIGBUS;
    if (area->protection & PROT_EXEC) /* the frame may have held other code */
        fence_code_everywhere();
    return NO_SIGNAL;
}

bool space_touch(u64 address, u64 size, u64 protection) {
    if (!within(address, size, 0, SPACE_END))
        return size == 0;
    for (u64 end = address + size; address < end;
         address = align_down(address, PAGE_SIZE) + PAGE_SIZE)
        if (!(*pages_find(tree(), address).entry & protection) && space_fault(address, protection))
            return false;
    return true;
}

long copy_out(u64 address, const void *bytes, u64 size) {
    if (!space_touch(address, size, PROT_WRITE))
        return -EFAULT;
    memcpy((void *)address, bytes, size);
    return 0;
}

long copy_out_if_asked(u64 address, const void *bytes, u64 size) {
    return address ? copy_out(address, bytes, size) : 0;
}

long copy_in(void *bytes, u64 address, u64 size) {
    if (!space_touch(address, size, PROT_READ))
        return -EFAULT;
    memcpy(bytes, (const void *)address, size);
    return 0;
}

long string_length(u64 address, u64 most) {
    for (u64 length = 0; length < most; length++) {
        if ((length == 0 || (address + length) % PAGE_SIZE == 0) &&
            !space_touch(address + length, 1, PROT_READ))
            return -EFAULT;
        if (!((const char *)address)[length])
            return length;
    }
    return -ENAMETOOLONG;
}
