/* Advice on memory, and locking it. Nothing is ever paged out or written back. */
#include "runtime/modules/allocator/allocator.h"

enum advice {
    MADV_NORMAL,
    MADV_RANDOM,
    MADV_SEQUENTIAL,
    MADV_WILLNEED,
    MADV_DONTNEED,
    MADV_FREE = 8,
    MADV_REMOVE,
    MADV_DONTFORK,
    MADV_DOFORK,
    MADV_HUGEPAGE = 14,
    MADV_NOHUGEPAGE,
    MADV_DONTDUMP,
    MADV_DODUMP,
    MADV_WIPEONFORK,
    MADV_KEEPONFORK,
    MADV_COLD,
    MADV_PAGEOUT,
    MADV_POPULATE_READ,
    MADV_POPULATE_WRITE,
    MADV_DONTNEED_LOCKED,
    MADV_HWPOISON = 100,
    MADV_SOFT_OFFLINE,
};

static long touch_pages(u64 start, u64 end, u64 protection) {
    for (; start < end; start += PAGE_SIZE) {
        if (!affordable(PAGE_SIZE))
            return -ENOMEM;
        if (!space_touch(start, 1, protection))
            return -EFAULT;
    }
    return 0;
}

/* A private page that can be written is made the process's own. */
long populate(u64 start, u64 end) {
    each_area_in(area, start, end) {
        u64 access = area->protection & PROT_WRITE ? area->shared ? PROT_READ : PROT_WRITE
                                                   : area->protection & -area->protection;
        if (access)
            TRY(touch_pages(max(start, area->start), min(end, area->end), access));
    }
    return 0;
}

static void set_advice(struct area *area, u64 advice) {
    if (advice <= MADV_DOFORK)
        area->left_at_fork = advice == MADV_DONTFORK;
    else
        area->wiped_at_fork = advice == MADV_WIPEONFORK;
}

/* The range lies in the area. Advice that is not named here is only a hint. */
static long advise(const struct area *area, u64 start, u64 end, enum advice advice) {
    bool drops = advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
                 advice == MADV_COLD || advice == MADV_PAGEOUT;
    if ((drops && area->locked) ||
        (area->object && (advice == MADV_FREE || advice == MADV_WIPEONFORK)))
        return -EINVAL;
    switch (advice) {
    case MADV_DONTNEED:
    case MADV_DONTNEED_LOCKED:
    case MADV_FREE: unmap_pages(area->space, start, end); return 0;
    case MADV_REMOVE:
        if (!area->shared || area->never_writable)
            return area->object ? -EACCES : -EINVAL;
        object_punch(area->object, area->offset + start - area->start,
                     area->offset + end - area->start);
        return 0;
    case MADV_DONTFORK:
    case MADV_DOFORK:
    case MADV_WIPEONFORK:
    case MADV_KEEPONFORK: space_change(start, end, set_advice, advice); return 0;
    case MADV_POPULATE_READ:
    case MADV_POPULATE_WRITE: {
        u64 access = advice == MADV_POPULATE_READ ? PROT_READ : PROT_WRITE;
        return area->protection & access ? touch_pages(start, end, access) : -EINVAL;
    }
    default: return 0;
    }
}

SYSTEM_CALL(233, madvise, u64 start, u64 size, u64 asked) {
    enum advice advice = (u32)asked;
    if (advice == MADV_HWPOISON || advice == MADV_SOFT_OFFLINE)
        return privileged();
    if (advice > MADV_DONTNEED_LOCKED || (advice > MADV_DONTNEED && advice < MADV_FREE) ||
        (advice > MADV_DOFORK && advice < MADV_HUGEPAGE))
        return -EINVAL;
    u64 end = TRY(range_end(start, size));
    bool populates = advice == MADV_POPULATE_READ || advice == MADV_POPULATE_WRITE;
    long result = 0;
    for (u64 reached; start < end; start = reached) {
        const struct area *area = area_from(start);
        if (!area || area->start >= end || (populates && area->start > start))
            return -ENOMEM;
        result = area->start > start ? -ENOMEM : result;
        reached = min(area->end, end);
        TRY(advise(area, max(start, area->start), reached, advice));
    }
    return result;
}

SYSTEM_CALL(227, msync, u64 start, u64 size, u64 flags) {
    enum { ASYNC = 1, INVALIDATE = 2, SYNC = 4 };
    if (((u32)flags & ~INVALIDATE) > SYNC)
        return -EINVAL;
    u64 end = TRY(range_end(start, size));
    each_area_in(area, start, end) {
        if (size && area->locked && flags & INVALIDATE)
            return -EBUSY;
    }
    return space_is_mapped(start, end) ? 0 : -ENOMEM;
}

SYSTEM_CALL(232, mincore, u64 start, u64 size, u64 answers) {
    for (u64 end = TRY(range_end(start, size)); start < end; start += PAGE_SIZE) {
        const struct area *area = area_from(start);
        if (!area || area->start > start)
            return -ENOMEM;
        u8 resident = *pages_find(&area->space->pages, start).entry ||
                      (area->object &&
                       *pages_find(&area->object->pages, area->offset + start - area->start).entry);
        TRY(copy_out(answers++, &resident, 1));
    }
    return 0;
}

static void set_locked(struct area *area, u64 locked) { area->locked = locked; }

/* As far as the first hole. */
static long change_locks(u64 start, u64 end, bool locked) {
    u64 reached = start;
    each_area_in(area, start, end) {
        if (area->start > reached)
            break;
        reached = min(area->end, end);
    }
    if (reached > start)
        space_change(start, reached, set_locked, locked);
    return reached < end ? -ENOMEM : 0;
}

static long end_of_pages(u64 address, u64 size) {
    return range_end(align_down(address, PAGE_SIZE), min(size, SPACE_END) + address % PAGE_SIZE);
}

SYSTEM_CALL(284, mlock2, u64 address, u64 size, u64 flags) {
    enum { ONFAULT = 1 };
    if ((u32)flags > ONFAULT || !limit_of(RLIMIT_MEMLOCK))
        return (u32)flags > ONFAULT ? -EINVAL : privileged();
    u64 start = align_down(address, PAGE_SIZE), end = TRY(end_of_pages(address, size));
    u64 locked = current->space->locked_size + end - start;
    bool accessible = true;
    each_area_in(area, start, end) {
        locked -= area->locked ? min(area->end, end) - max(area->start, start) : 0;
        accessible &= area->protection || start == end;
    }
    TRY(locked > limit_of(RLIMIT_MEMLOCK) ? -ENOMEM : change_locks(start, end, true));
    return !(u32)flags && (populate(start, end) || !accessible) ? -ENOMEM : 0;
}

SYSTEM_CALL(228, mlock, u64 address, u64 size) { return sys_mlock2(address, size, 0); }

SYSTEM_CALL(229, munlock, u64 address, u64 size) {
    return change_locks(align_down(address, PAGE_SIZE), TRY(end_of_pages(address, size)), false);
}

SYSTEM_CALL(230, mlockall, u64 flags) {
    enum { CURRENT = 1, FUTURE = 2, ONFAULT = 4 };
    struct space *space = current->space;
    if (!(flags & (CURRENT | FUTURE)) || (u32)flags > (CURRENT | FUTURE | ONFAULT))
        return -EINVAL;
    if (!limit_of(RLIMIT_MEMLOCK))
        return privileged();
    if (flags & CURRENT && space->size > limit_of(RLIMIT_MEMLOCK))
        return -ENOMEM;
    space->locks_new_areas = flags & FUTURE;
    space->fills_new_areas = (flags & (FUTURE | ONFAULT)) == FUTURE;
    if (flags & CURRENT)
        space_change(0, SPACE_END, set_locked, true);
    if ((flags & (CURRENT | ONFAULT)) == CURRENT)
        each_area_in(area, 0, SPACE_END) populate(area->start, area->end);
    return 0;
}

SYSTEM_CALL(231, munlockall, void) {
    current->space->locks_new_areas = current->space->fills_new_areas = false;
    space_change(0, SPACE_END, set_locked, false);
    return 0;
}
