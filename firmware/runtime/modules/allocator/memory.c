/* The program's heap and mappings. */
#include "runtime/descriptors.h"
#include "runtime/modules.h"

enum {
    MAP_SHARED = 1,
    MAP_TYPE = 3,
    MAP_FIXED = 0x10,
    MAP_ANONYMOUS = 0x20,
    MAP_NORESERVE = 0x4000,
    MAP_STACK = 0x20000,
    MAP_FIXED_NOREPLACE = 0x100000,
};
enum {
    MADV_DONTNEED = 4,
    MADV_REMOVE = 9,
    MADV_DONTFORK = 10,
    MADV_WIPEONFORK = 18,
    LAST_ADVICE = 23
};
enum { MREMAP_MAYMOVE = 1 };

void module_start(void) {}

/* Whether all of it could be touched now, with the tables that would take. Refusing here is the
 * only way to tell a program, since a page fault cannot fail. */
static bool affordable(u64 size) { return size + size / 256 <= memory_left(); }

/* As in COFFER, the heap starts in small pages beside the program, and goes on in megapages. */
static u64 heap_end(u64 at_break) {
    bool large = launch.megapages && at_break > align_up(current->space->heap_start, MEGAPAGE_SIZE);
    return align_up(at_break, large ? MEGAPAGE_SIZE : PAGE_SIZE);
}

SYSTEM_CALL(214, brk, u64 wanted) {
    struct space *space = current->space;
    if (wanted < space->heap_start || wanted > SPACE_END)
        return space->heap_break;
    u64 old_end = heap_end(space->heap_break), end = heap_end(wanted);
    struct area added = {.start = old_end, .end = end, .protection = PROT_READ | PROT_WRITE};
    if (end > old_end &&
        !(affordable(end - old_end) && space_is_free(old_end, end) && space_map_anonymous(added)))
        return space->heap_break;
    if (end < old_end)
        space_unmap(end, old_end);
    /* Allocators count on what they give back reading as zero when they take it again. */
    u64 given_back = align_up(wanted, PAGE_SIZE),
        kept = min(align_up(space->heap_break, PAGE_SIZE), end);
    if (given_back < kept && space_touch(given_back, kept - given_back, PROT_WRITE))
        zero_pages(given_back, kept - given_back);
    space->heap_break = wanted;
    return wanted;
}

/* Where the range ends, or -EINVAL. */
static long range_end(u64 start, u64 size) {
    bool valid = start % PAGE_SIZE == 0 && within(start, size, 0, SPACE_END);
    return valid && size ? (long)align_up(start + size, PAGE_SIZE) : -EINVAL;
}

/* Gives the area its addresses. One that is placed here may be rounded up to megapages. */
static long place(struct area *area, u64 size, u64 flags, bool megapages) {
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        area->end = TRY(range_end(area->start, size));
        return flags & MAP_FIXED || space_is_free(area->start, area->end) ? 0 : -EEXIST;
    }
    u64 unit = megapages && size >= MEGAPAGE_SIZE ? MEGAPAGE_SIZE : PAGE_SIZE,
        rounded = align_up(size, unit);
    area->start = space_find(rounded, unit);
    area->end = area->start + rounded;
    area->asked_end = size < rounded ? area->start + size : 0;
    return area->start ? 0 : -ENOMEM;
}

static void destroy_shared(struct object *object) { release(object, sizeof *object); }

static long map_anonymous(struct area area, u64 size, u64 flags) {
    bool too_large = area.protection && !affordable(size);
    if (too_large && area.protection & PROT_WRITE && !(flags & (MAP_NORESERVE | MAP_STACK)))
        return -ENOMEM;
    bool at_once = launch.megapages && area.protection && !too_large && !(flags & MAP_STACK);
    TRY(place(&area, size, flags, at_once));
    if (area.shared) {
        area.object = allocate(sizeof *area.object);
        *area.object = (struct object){.size = area.end - area.start, .destroy = destroy_shared};
    }
    if (!at_once)
        space_map(area);
    return !at_once || space_map_anonymous(area) ? (long)area.start : -ENOMEM;
}

SYSTEM_CALL(222, mmap, u64 start, u64 size, u64 protection, u64 flags, u64 descriptor, u64 offset) {
    if (size == 0 || !(flags & MAP_TYPE) || offset % PAGE_SIZE)
        return -EINVAL;
    if (size > SPACE_END)
        return -ENOMEM;
    size = align_up(size, PAGE_SIZE);
    struct area area = {
        .start = start, .protection = protection & PROT_ALL, .shared = flags & MAP_SHARED};
    if (flags & MAP_ANONYMOUS)
        return map_anonymous(area, size, flags);

    struct file *file = FILE_AT(descriptor);
    if (file->kind->mode != S_IFREG)
        return -ENODEV;
    area.never_writable = area.shared && !is_writable(file);
    if (!is_readable(file) || (area.never_writable && protection & PROT_WRITE))
        return -EACCES;
    if (!within(offset, size, 0, MAX_OBJECT_SIZE))
        return -EINVAL;
    TRY(place(&area, size, flags, false));
    area.object = file->object;
    area.offset = offset;
    space_map(area);
    return area.start;
}

SYSTEM_CALL(215, munmap, u64 start, u64 size) {
    space_unmap(start, space_rounded(TRY(range_end(start, size))));
    return 0;
}

SYSTEM_CALL(226, mprotect, u64 start, u64 size, u64 protection) {
    if (size == 0)
        return 0;
    TRY(space_protect(start, space_rounded(TRY(range_end(start, size))), protection & PROT_ALL));
    if (protection & PROT_EXEC)
        fence_code_everywhere();
    return 0;
}

/* Nothing is ever paged out or written back, so the range only has to exist. */
SYSTEM_CALL(227, msync, u64 start, u64 size) {
    return !size || space_is_mapped(start, TRY(range_end(start, size))) ? 0 : -ENOMEM;
}
ALSO_SERVES(succeed, 228, mlock);
ALSO_SERVES(succeed, 229, munlock);
ALSO_SERVES(succeed, 230, mlockall);
ALSO_SERVES(succeed, 231, munlockall);

SYSTEM_CALL(233, madvise, u64 start, u64 size, u64 advice) {
    if (advice == MADV_REMOVE || advice == MADV_DONTFORK || advice == MADV_WIPEONFORK ||
        advice > LAST_ADVICE)
        return -EINVAL; /* these are promises, where the rest are hints */
    if (size == 0 || advice != MADV_DONTNEED)
        return sys_msync(start, size);
    return space_discard(start, TRY(range_end(start, size)));
}

SYSTEM_CALL(232, mincore, u64 start, u64 size, u64 answers) {
    TRY(sys_msync(start, size));
    for (u64 offset = 0; offset < size; offset += PAGE_SIZE)
        TRY(copy_out(answers++,
                     &(u8){*pages_find(&current->space->pages, start + offset).entry != 0}, 1));
    return 0;
}

/* Only the process's own pages need copying; the new area finds an object's by itself. */
static void copy_pages(u64 start, u64 end, u64 target) {
    u64 address = start;
    for (struct page page; pages_next(&current->space->pages, &address, end, &page);
         address += PAGE_SIZE)
        if (!(*page.entry & PAGE_BORROWED))
            copy_out(target + address - start, (const void *)(frame_of(page) + address % page.size),
                     PAGE_SIZE);
}

/* A mapping grows by being copied. */
SYSTEM_CALL(216, mremap, u64 start, u64 size, u64 new_size, u64 flags) {
    u64 end = TRY(range_end(start, size));
    if (flags & ~MREMAP_MAYMOVE || !new_size || new_size > SPACE_END)
        return -EINVAL;
    const struct area *old = area_from(start);
    if (!old || old->start > start || old->end < end)
        return -EFAULT;
    new_size = align_up(new_size, PAGE_SIZE);
    if (start + new_size <= end) {
        if (start + new_size < end)
            space_unmap(start + new_size, space_rounded(end));
        return start;
    }
    if (!(flags & MREMAP_MAYMOVE))
        return -ENOMEM;
    u64 protection = old->protection;
    struct area area = *old;
    area.offset += start - old->start;
    area.protection |= area.shared ? 0 : PROT_WRITE;
    if (area.object) {
        TRY(place(&area, new_size, 0, false));
        space_map(area);
    } else {
        area.start = TRY(map_anonymous(area, new_size, 0));
    }
    copy_pages(start, end, area.start);
    if (protection != area.protection)
        sys_mprotect(area.start, new_size, protection);
    space_unmap(start, space_rounded(end));
    return area.start;
}
