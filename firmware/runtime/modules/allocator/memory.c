/* The program's heap and mappings. */
#include "runtime/loading/modules.h"
#include "runtime/modules/allocator/allocator.h"

enum {
    MAP_SHARED = 1,
    MAP_PRIVATE = 2,
    MAP_SHARED_VALIDATE = 3,
    MAP_TYPE = 0xf,
    MAP_FIXED = 0x10,
    MAP_ANONYMOUS = 0x20,
    MAP_GROWSDOWN = 0x100,
    MAP_LOCKED = 0x2000,
    MAP_NORESERVE = 0x4000,
    MAP_POPULATE = 0x8000,
    MAP_NONBLOCK = 0x10000,
    MAP_STACK = 0x20000,
    MAP_HUGETLB = 0x40000,
    MAP_FIXED_NOREPLACE = 0x100000,
    VALIDATED_FLAGS = 0x7c07f933, /* all that Linux had before it checked them */
};
enum { PROT_SEM = 8, PROT_GROWSDOWN = 0x1000000 };

void module_start(void) {}

bool affordable(u64 size) { return size + size / 256 <= memory_left(); }

long may_grow(const struct area *area, u64 size) {
    const struct space *space = current->space;
    if (area->locked && space->locked_size + size > limit_of(RLIMIT_MEMLOCK))
        return -EAGAIN;
    return space->size + size > limit_of(RLIMIT_AS) ||
                   (is_data(area) && space->data_size + size > limit_of(RLIMIT_DATA))
               ? -ENOMEM
               : 0;
}

/* Not under a limit, which the rounding would eat into. */
bool is_rounded(u64 size) {
    return launch.megapages && size >= MEGAPAGE_SIZE &&
           (limit_of(RLIMIT_AS) & limit_of(RLIMIT_DATA)) == UNLIMITED;
}

long range_end(u64 start, u64 size) {
    if (start % PAGE_SIZE)
        return -EINVAL;
    return within(start, size, 0, SPACE_END) ? (long)align_up(start + size, PAGE_SIZE) : -ENOMEM;
}

/* The heap starts in small pages beside the program, and goes on in megapages. */
static u64 heap_end(u64 at_break) {
    bool large = launch.megapages && at_break > align_up(current->space->heap_start, MEGAPAGE_SIZE);
    return align_up(at_break, large ? MEGAPAGE_SIZE : PAGE_SIZE);
}

SYSTEM_CALL(214, brk, u64 wanted) {
    struct space *space = current->space;
    if (wanted < space->heap_start || wanted > SPACE_END)
        return space->heap_break;
    u64 old_end = heap_end(space->heap_break), end = heap_end(wanted);
    struct area added = {.start = old_end,
                         .end = end,
                         .protection = PROT_READ | PROT_WRITE,
                         .locked = space->locks_new_areas};
    if (end > old_end && (!affordable(end - old_end) || may_grow(&added, end - old_end) ||
                          !space_is_free(old_end, end) || !space_map_anonymous(added)))
        return space->heap_break;
    if (end > old_end && space->fills_new_areas)
        populate(old_end, end);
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

static u64 mapped_between(u64 start, u64 end) {
    u64 size = 0;
    each_area_in(area, start, end) size += min(area->end, end) - max(area->start, start);
    return size;
}

/* Gives the area its addresses. One that is placed here may be rounded up to megapages. */
static long place(struct area *area, u64 size, u64 flags, bool megapages) {
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        area->end = TRY(range_end(area->start, size));
        if (!area->start)
            return privileged();
        u64 replaced = mapped_between(area->start, area->end);
        return replaced && flags & MAP_FIXED_NOREPLACE ? -EEXIST : may_grow(area, size - replaced);
    }
    TRY(may_grow(area, size));
    u64 unit = megapages && size >= MEGAPAGE_SIZE ? MEGAPAGE_SIZE : PAGE_SIZE,
        rounded = align_up(size, is_rounded(size) ? unit : PAGE_SIZE);
    /* A hint is no reason to go without megapages. */
    u64 hint = align_down(area->start, PAGE_SIZE);
    bool heeded = hint % unit == 0 &&
                  within(hint, rounded, PAGE_SIZE, current->space->mappings_end) &&
                  space_is_free(hint, hint + rounded);
    area->start = heeded ? hint : space_find(rounded, unit, 0);
    area->end = area->start + rounded;
    area->asked_end = size < rounded ? area->start + size : 0;
    return area->start ? 0 : -ENOMEM;
}

static void destroy_shared(struct object *object) { release(object, sizeof *object); }

static long map_anonymous(struct area area, u64 size, u64 flags) {
    if ((flags & MAP_TYPE) == MAP_SHARED_VALIDATE || (area.shared && area.grows_down))
        return -EINVAL;
    if (flags & MAP_HUGETLB) /* Linux has none until its administrator sets some aside */
        return refuse(ENOMEM);
    bool too_large = area.protection && !affordable(size);
    bool sparse = flags & (MAP_NORESERVE | MAP_STACK); /* so much of it may never be touched */
    if (too_large && area.protection & PROT_WRITE && !sparse)
        return -ENOMEM;
    bool at_once = launch.megapages && area.protection && !too_large && !sparse;
    TRY(place(&area, size, flags, at_once));
    if (area.shared) {
        area.object = allocate(sizeof *area.object);
        *area.object = (struct object){.size = area.end - area.start, .destroy = destroy_shared};
    }
    if (!at_once)
        space_map(area);
    return !at_once || space_map_anonymous(area) ? (long)area.start : -ENOMEM;
}

static long map_file(struct area area, u64 size, u64 flags, struct file *file, u64 offset) {
    if ((flags & MAP_TYPE) == MAP_SHARED_VALIDATE && flags & ~VALIDATED_FLAGS)
        return -EOPNOTSUPP;
    area.never_writable = area.shared && !is_writable(file);
    if (!is_readable(file) || (area.never_writable && area.protection & PROT_WRITE))
        return file->flags & O_PATH ? -EBADF : -EACCES;
    if (file->kind->mode != S_IFREG || !file->object)
        return -ENODEV;
    if (area.shared && file->kind->is_write_sealed(file)) {
        TRY(area.protection & PROT_WRITE ? -EPERM : 0);
        area.never_writable = true;
    }
    if (flags & (MAP_GROWSDOWN | MAP_HUGETLB) || !within(offset, size, 0, MAX_OBJECT_SIZE))
        return -EINVAL;
    TRY(place(&area, size, flags, false));
    area.object = file->object;
    area.offset = offset;
    space_map(area);
    return area.start;
}

SYSTEM_CALL(222, mmap, u64 start, u64 size, u64 protection, u64 flags, u64 descriptor, u64 offset) {
    struct file *file = flags & MAP_ANONYMOUS ? NULL : FILE_AT(descriptor);
    if (size == 0 || (flags & MAP_TYPE) - 1 >= MAP_SHARED_VALIDATE || offset % PAGE_SIZE)
        return -EINVAL;
    if (size > SPACE_END)
        return -ENOMEM;
    size = align_up(size, PAGE_SIZE);
    struct area area = {.start = start,
                        .protection = protection & PROT_ALL,
                        .shared = flags & MAP_SHARED,
                        .grows_down = flags & MAP_GROWSDOWN,
                        .locked = flags & MAP_LOCKED || current->space->locks_new_areas};
    start = TRY(file && !file->kind->maps_zeros ? map_file(area, size, flags, file, offset)
                                                : map_anonymous(area, size, flags));
    if (flags & MAP_LOCKED || current->space->fills_new_areas ||
        (flags & (MAP_POPULATE | MAP_NONBLOCK)) == MAP_POPULATE)
        populate(start, start + size);
    return start;
}

SYSTEM_CALL(215, munmap, u64 start, u64 size) {
    long end = range_end(start, size);
    if (end < 0 || !size)
        return -EINVAL;
    space_unmap(start, space_rounded(end));
    return 0;
}

static long may_protect(const struct area *area, u64 size, u64 protection) {
    if (area->never_writable && protection & PROT_WRITE)
        return -EACCES;
    struct area changed = *area;
    changed.protection = protection;
    return is_data(&changed) && !is_data(area) &&
                   area->space->data_size + size > limit_of(RLIMIT_DATA)
               ? -ENOMEM
               : 0;
}

/* As under Linux, what comes before a hole or a refusal is changed. */
static long protect(u64 start, u64 end, u64 protection) {
    for (u64 reached; start < end; start = reached) {
        const struct area *area = area_from(start);
        if (!area || area->start > start)
            return -ENOMEM;
        reached = min(area->end, end);
        TRY(may_protect(area, reached - start, protection));
        if (area->protection != protection)
            space_protect(start, reached, protection);
    }
    return 0;
}

SYSTEM_CALL(226, mprotect, u64 start, u64 size, u64 protection) {
    u64 end = space_rounded(TRY(range_end(start, size)));
    if (size == 0)
        return 0;
    if (protection & ~(PROT_ALL | PROT_SEM | PROT_GROWSDOWN))
        return -EINVAL;
    if (protection & PROT_GROWSDOWN && !space_is_free(start, end)) {
        TRY(area_from(start)->grows_down ? 0 : -EINVAL);
        start = area_from(start)->start;
    }
    long error = protect(start, end, protection & PROT_ALL);
    if (protection & PROT_EXEC)
        fence_code_everywhere();
    return error;
}
